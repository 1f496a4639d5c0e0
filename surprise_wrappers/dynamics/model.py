"""The dynamics model as it stood after a fit, together with its earlier selves."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from surprise_wrappers.dynamics.arrays import NUMPY, TORCH
from surprise_wrappers.dynamics.network import Likelihood, layer_sizes, split_layers, weight_count
from surprise_wrappers.dynamics.tape import SYMBOLS, Symbol
from surprise_wrappers.dynamics.units import Units
from surprise_wrappers.torch_mode import own_mode
from surprise_wrappers.transitions import Layout, Transitions

# benchmarks/crossover.py measures both.
TAPE_CROSSOVER = 64  # envs, above which NumPy's matrix products beat a tape's row-by-row replay
GPU_CROSSOVER = 30_000_000  # multiply-adds in a batch, above which a GPU scores it; an estimate


class Architecture:
    """What all of a run's models share: the sizes, the device, and the formula on host and device."""

    def __init__(self, layout: Layout, net_arch: Sequence[int], dtype: np.dtype, device: torch.device) -> None:
        self.layout, self.net_arch, self.dtype, self.device = layout, net_arch, dtype, device
        self.sizes = layer_sizes(layout, net_arch)
        self.place = partial(torch.as_tensor, device=device)
        self.on_host = Likelihood(layout, NUMPY, np.asarray)
        self.on_tape = Likelihood(layout, SYMBOLS, np.asarray)
        with own_mode(device):
            self.on_device = Likelihood(layout, TORCH, self.place)
        # A replay reads all the weights for each row, which costs more once they outgrow the cache.
        self.tape_rows: float = TAPE_CROSSOVER if weight_count(self.sizes) <= 2**17 else TAPE_CROSSOVER // 8
        # The largest batch that NumPy scores. On the CPU it beats torch at every size.
        self.host_rows = math.inf if device.type == "cpu" else GPU_CROSSOVER // weight_count(self.sizes)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Architecture, (self.layout, self.net_arch, self.dtype, self.device)


class DynamicsModel:
    """P(s'|s, a) under each of ``weights``, newest first. All of them share the newest standard units."""

    def __init__(
        self, architecture: Architecture, weights: Sequence[np.ndarray], centre: np.ndarray, scale: np.ndarray
    ) -> None:
        self.architecture, self.weights, self.centre, self.scale = architecture, weights, centre, scale
        self._units = Units.of(architecture.layout, centre, scale, architecture.dtype)

    def surprisals(self, batch: Transitions, lags: Sequence[int] = (0,)) -> list[np.ndarray]:
        """For each lag, -log P(s'|s, a) of shape (n,) under the weights of that many fits ago.

        The oldest weights stand in for any that are older. The values are in nats, less a constant
        that is the same for every lag and transition.
        """
        architecture = self.architecture
        chosen = [self.weights[min(lag, len(self.weights) - 1)] for lag in lags]
        taped = isinstance(batch.rows, Symbol)
        if taped or len(batch) <= architecture.host_rows:
            likelihood = architecture.on_tape if taped else architecture.on_host
            rows = self._units.standardise(likelihood.ops, batch.rows)
            return [likelihood.surprisal(split_layers(architecture.sizes, w), rows) for w in chosen]
        place = architecture.place
        with own_mode(architecture.device):
            rows = Units(*map(place, self._units)).standardise(TORCH, place(batch.rows))
            values = [
                architecture.on_device.surprisal(split_layers(architecture.sizes, place(w)), rows) for w in chosen
            ]
        return list(torch.stack(values).cpu().numpy())
