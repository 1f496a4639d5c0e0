"""Which networks the model has, and how their weights lie in one flat vector."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from surprise_wrappers.config import Settings
from surprise_wrappers.dynamics.arrays import Array
from surprise_wrappers.transitions import Layout

Sizes = Sequence[tuple[int, int]]  # each layer's inputs and outputs
Layers = Sequence[tuple[Array, Array]]  # (weight, bias) of shapes (in, out) and (1, out)


class Widths(NamedTuple):
    """With classes one-hot."""

    obs: int
    action: int

    @classmethod
    def of(cls, layout: Layout) -> "Widths":
        fields = (layout.obs_width, layout.obs_classes), (layout.action_width, layout.action_classes)
        return cls(*(width - len(classes) + sum(classes) for width, classes in fields))


class Networks(Protocol):
    """What a baseline fits in place of the dynamics model."""

    def ends(self, widths: Widths) -> list[tuple[int, int]]: ...

    def loss(self, parts: Any, layers: Layers, rows: Array) -> Array: ...


class Form(NamedTuple):
    net_arch: tuple[int, ...]
    separate: bool = False  # the log deviation has a network of its own
    raw: bool = False  # the target is s' and nothing is standardised
    whole_surprisal: bool = False  # with the Gaussian's constant, which centring would remove anyway
    own: Networks | None = None

    @classmethod
    def of(cls, settings: Settings, own: Networks | None = None) -> "Form":
        separate, raw = settings.networks == "separate", settings.target == "next_obs"
        return cls(settings.net_arch, separate, raw, settings.scaling == "paper", own)

    def sizes(self, layout: Layout) -> Sizes:
        """Classes enter one-hot. A real entry has two outputs, for mean and spread, and a class has one."""
        widths, reals, logits = Widths.of(layout), layout.real_obs_width, sum(layout.obs_classes)
        outputs = [reals + logits, reals] if self.separate else [2 * reals + logits]
        ends = self.own.ends(widths) if self.own else [(sum(widths), last) for last in outputs if last]
        return [layer for first, last in ends for layer in pairwise([first, *self.net_arch, last])]

    def initial_weights(self, sizes: Sizes, rng: np.random.Generator) -> np.ndarray:
        """Separate networks start as the paper's, Glorot-uniform with no bias, and a shared one as torch's."""
        if self.separate:
            blocks = [
                np.append(rng.uniform(-1, 1, fan_in * fan_out) * math.sqrt(6 / (fan_in + fan_out)), np.zeros(fan_out))
                for fan_in, fan_out in sizes
            ]
        else:
            blocks = [rng.uniform(-1, 1, (fan_in + 1) * fan_out) / math.sqrt(fan_in) for fan_in, fan_out in sizes]
        return np.concatenate(blocks, dtype=np.float32)


def weight_count(sizes: Sizes) -> int:
    return sum((fan_in + 1) * fan_out for fan_in, fan_out in sizes)


def split_layers(sizes: Sizes, weights: Array) -> Layers:
    """Views of a flat vector of weights."""
    layers, start = [], 0
    for fan_in, fan_out in sizes:
        block = weights[start : (start := start + (fan_in + 1) * fan_out)].reshape(fan_in + 1, fan_out)
        layers.append((block[:-1], block[-1:]))
    return layers
