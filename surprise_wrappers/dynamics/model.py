"""The dynamics model as it stood after a fit, together with its earlier selves."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from surprise_wrappers.dynamics.arrays import NUMPY, TORCH, Array
from surprise_wrappers.dynamics.form import Form, Layers, split_layers, weight_count
from surprise_wrappers.dynamics.network import Likelihood
from surprise_wrappers.dynamics.tape import SYMBOLS, Symbol
from surprise_wrappers.dynamics.units import LIMIT, RAW_LIMIT, Units
from surprise_wrappers.torch_mode import own_mode
from surprise_wrappers.transitions import Layout, Transitions

# benchmarks/crossover.py measures both.
TAPE_CROSSOVER = 64  # envs, above which NumPy's matrix products beat a tape's row-by-row replay
GPU_CROSSOVER = 30_000_000  # multiply-adds in a batch, above which a GPU scores it; an estimate


class Architecture:
    """What all of a run's models share: the sizes, the device, and the formula on host and device."""

    def __init__(self, layout: Layout, form: Form, dtype: np.dtype, device: torch.device) -> None:
        self.layout, self.form, self.dtype, self.device = layout, form, dtype, device
        self.sizes = form.sizes(layout)
        self.place = partial(torch.as_tensor, device=device)
        self.on_host = Likelihood(layout, form, NUMPY, np.asarray)
        self.on_tape = Likelihood(layout, form, SYMBOLS, np.asarray)
        with own_mode(device):
            self.on_device = Likelihood(layout, form, TORCH, self.place)
        # A replay reads all the weights for each row, which costs more once they outgrow the cache.
        self.tape_rows: float = TAPE_CROSSOVER if weight_count(self.sizes) <= 2**17 else TAPE_CROSSOVER // 8
        # The largest batch that NumPy scores. On the CPU it beats torch at every size.
        self.host_rows = math.inf if device.type == "cpu" else GPU_CROSSOVER // weight_count(self.sizes)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Architecture, (self.layout, self.form, self.dtype, self.device)

    def units(self, centre: np.ndarray, scale: np.ndarray, dtype: np.dtype) -> Units:
        return Units.of(self.layout, centre, scale, dtype, RAW_LIMIT if self.form.raw else LIMIT)


class DynamicsModel:
    """P(s'|s, a) under each of ``weights``, newest first. All of them share the newest units."""

    def __init__(
        self, architecture: Architecture, weights: Sequence[np.ndarray], centre: np.ndarray, scale: np.ndarray
    ) -> None:
        self.architecture, self.weights, self.centre, self.scale = architecture, weights, centre, scale
        self._units = architecture.units(centre, scale, architecture.dtype)

    def surprisals(self, batch: Transitions, lags: Sequence[int] = (0,)) -> list[np.ndarray]:
        """For each lag, -log P(s'|s, a) of shape (n,) under the weights of that many fits ago.

        The oldest weights stand in for any that are older. The values are in nats. Except under the
        paper's scaling, they leave out a constant that is the same for every lag and transition.
        """
        values = self.measure(lambda p, layers, rows: p.surprisal(p.predict(layers, rows), rows), batch, lags)
        if not self.architecture.form.whole_surprisal:
            return values
        layout = self.architecture.layout
        scales = self.scale[layout.change_start :][: layout.real_obs_width]
        constant = float(np.log(scales[scales > 0] * math.sqrt(2 * math.pi)).sum())
        return [value + constant for value in values]

    def prediction_errors(self, batch: Transitions, lags: Sequence[int] = (0,)) -> list[np.ndarray]:
        """Likewise, the distance from s' to the predicted mean, in the model's units."""
        return self.measure(lambda p, layers, rows: p.distance(p.predict(layers, rows), rows), batch, lags)

    def measure(
        self, formula: Callable[[Likelihood, Layers, Array], Array], batch: Transitions, lags: Sequence[int]
    ) -> list[np.ndarray]:
        """Run a formula on each lag's weights and the standardised rows, wherever that is quickest."""
        architecture = self.architecture

        def run(likelihood: Likelihood, rows: Array, place: Callable[[np.ndarray], Array]) -> list[Array]:
            chosen = (place(self.weights[min(lag, len(self.weights) - 1)]) for lag in lags)
            layers = (split_layers(architecture.sizes, weights) for weights in chosen)
            return [formula(likelihood, each, rows) for each in layers]

        taped = isinstance(batch.rows, Symbol)
        if taped or len(batch) <= architecture.host_rows:
            likelihood = architecture.on_tape if taped else architecture.on_host
            return run(likelihood, self._units.standardise(likelihood.ops, batch.rows), np.asarray)
        place = architecture.place
        with own_mode(architecture.device):
            values = run(architecture.on_device, self._units.on(place).standardise(TORCH, place(batch.rows)), place)
        return list(torch.stack(values).cpu().numpy())
