"""The dynamics model as it stood after one fit."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from surprise_wrappers.dynamics.arrays import NUMPY, TORCH
from surprise_wrappers.dynamics.network import Likelihood, layer_sizes, split_layers, weight_count
from surprise_wrappers.dynamics.units import TINY, Units
from surprise_wrappers.transitions import Layout, Transitions

# Multiply-adds in one batch above which torch scores it. Below, its dispatch costs more than the
# arithmetic. benchmarks/crossover.py measures this; the figure for a GPU is an unmeasured guess.
CPU_CROSSOVER, GPU_CROSSOVER = 500_000, 50_000_000
SLICE_VALUES = 2**18  # a wide batch is scored in slices that stay in the cache


class Architecture:
    """What all of a run's models share: the sizes, the device, and the formula on host and device."""

    def __init__(
        self, layout: Layout, net_arch: Sequence[int], dtype: np.dtype, device: torch.device
    ) -> None:
        self.layout, self.net_arch, self.dtype, self.device = layout, net_arch, dtype, device
        self.sizes = layer_sizes(layout, net_arch)
        self.place = partial(torch.as_tensor, device=device)
        self.on_host = Likelihood(layout, NUMPY, np.asarray)
        self.on_device = Likelihood(layout, TORCH, self.place)
        crossover = CPU_CROSSOVER if device.type == "cpu" else GPU_CROSSOVER
        self.host_rows = max(1, crossover // weight_count(self.sizes))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Architecture, (self.layout, self.net_arch, self.dtype, self.device)


class DynamicsModel:
    """A fixed density P(s'|s, a) in the env's own units, so that any two can be compared."""

    def __init__(
        self, architecture: Architecture, weights: np.ndarray, centre: np.ndarray, scale: np.ndarray
    ) -> None:
        self.architecture, self.weights, self.centre, self.scale = architecture, weights, centre, scale
        layout, sizes, place = architecture.layout, architecture.sizes, architecture.place
        self._units = Units.of(layout, centre, scale, architecture.dtype)
        self._layers = split_layers(sizes, weights)
        self._device_units = Units(*map(place, self._units))
        self._device_layers = split_layers(sizes, place(weights))
        # An entry that has never moved has no scale of its own, and counts in standard units.
        scales = scale[layout.change_start :][: layout.real_obs_width]
        self._constant = float(np.log(scales[scales > TINY]).sum() + len(scales) * math.log(2 * math.pi) / 2)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return DynamicsModel, (self.architecture, self.weights, self.centre, self.scale)

    def surprisal(self, batch: Transitions) -> np.ndarray:
        """-log P(s'|s, a) in nats, of shape (n,)."""
        rows, architecture = batch.rows, self.architecture
        if len(rows) <= architecture.host_rows:
            return (
                architecture.on_host.surprisal(self._layers, self._units.standardise(NUMPY, rows))
                + self._constant
            )
        slices = architecture.place(rows).split(max(1, SLICE_VALUES // rows.shape[1]))
        values = [
            architecture.on_device.surprisal(self._device_layers, self._device_units.standardise(TORCH, part))
            for part in slices
        ]
        return torch.cat(values).cpu().numpy() + self._constant
