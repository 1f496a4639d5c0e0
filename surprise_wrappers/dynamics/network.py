"""The one formula for -log P(s'|s, a), on NumPy arrays, torch tensors or a tape's symbols."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from surprise_wrappers.dynamics.arrays import Array, Ops
from surprise_wrappers.dynamics.units import CLASS_UNIT
from surprise_wrappers.transitions import Layout

# In standard units. Without a floor, an entry that can be predicted exactly would drown out the rest.
VARIANCE_FLOOR = math.exp(-4)
OUTPUT_LIMIT = 30.0  # on logits and log variances, far from where exp overflows

Layers = Sequence[tuple[Array, Array]]  # (weight, bias) of shapes (in, out) and (1, out)


def layer_sizes(layout: Layout, net_arch: Sequence[int]) -> list[tuple[int, int]]:
    """Classes enter one-hot. A real entry has two outputs, mean and log variance, and a class has one."""
    classes = layout.obs_classes + layout.action_classes
    inputs = layout.change_start - len(classes) + sum(classes)
    return list(pairwise([inputs, *net_arch, 2 * layout.real_obs_width + sum(layout.obs_classes)]))


def weight_count(sizes: Sequence[tuple[int, int]]) -> int:
    return sum((fan_in + 1) * fan_out for fan_in, fan_out in sizes)


def initial_weights(sizes: Sequence[tuple[int, int]], rng: np.random.Generator) -> np.ndarray:
    blocks = [rng.uniform(-1, 1, (fan_in + 1) * fan_out) / math.sqrt(fan_in) for fan_in, fan_out in sizes]
    return np.concatenate(blocks, dtype=np.float32)


def split_layers(sizes: Sequence[tuple[int, int]], weights: Array) -> Layers:
    """Views of a flat vector of weights."""
    layers, start = [], 0
    for fan_in, fan_out in sizes:
        block = weights[start : (start := start + (fan_in + 1) * fan_out)].reshape(fan_in + 1, fan_out)
        layers.append((block[:-1], block[-1:]))
    return layers


def _one_hot_plan(first_column: int, classes: Sequence[int]) -> tuple[list[int], list[int]]:
    """For each one-hot value, its column and its class. Entries of equal size come together."""
    entries = sorted(enumerate(classes, first_column), key=lambda entry: entry[1])
    return [column for column, n in entries for _ in range(n)], [k for _, n in entries for k in range(n)]


class Likelihood:
    """A diagonal Gaussian over the change of each real entry, times a categorical for each discrete one.

    ``place`` moves a NumPy constant to where ``ops`` works.
    """

    def __init__(self, layout: Layout, ops: Ops, place: Callable[[np.ndarray], Array]) -> None:
        self.ops = ops
        self._reals, self._change = layout.real_obs_width, layout.change_start
        obs_columns, obs_classes = _one_hot_plan(self._reals, layout.obs_classes)
        action_columns, action_classes = _one_hot_plan(self._change - len(layout.action_classes), layout.action_classes)
        real_inputs = np.flatnonzero(layout.is_real()[: self._change]).tolist()
        self._has_classes = bool(obs_columns or action_columns)
        self._real_inputs = len(real_inputs)
        self._input_columns = place(np.array(real_inputs + obs_columns + action_columns))
        self._input_classes = place(np.array([obs_classes + action_classes], np.float32) * CLASS_UNIT)
        self._obs_columns = place(np.array(obs_columns, int))
        self._obs_classes = place(np.array([obs_classes], np.float32) * CLASS_UNIT)
        self._groups = [(n, layout.obs_classes.count(n)) for n in sorted(set(layout.obs_classes))]
        self._obs_width = layout.obs_width
        self._minus_ones = place(np.full(len(obs_columns), -1, np.float32))
        self._halves = place(np.full(self._reals, 0.5, np.float32))

    def _outputs(self, layers: Layers, rows: Array) -> Array:
        """Standardised rows (n, width) -> means, log variances and logits (n, outputs)."""
        ops = self.ops
        if self._has_classes:
            x = ops.one_hot(ops.columns(rows, self._input_columns), self._real_inputs, self._input_classes)
        else:
            x = rows[:, : self._change]
        for weight, bias in layers[:-1]:
            x = ops.tanh(ops.affine(bias, x, weight))
        weight, bias = layers[-1]
        return ops.bound(ops.affine(bias, x, weight), OUTPUT_LIMIT)

    def surprisal(self, layers: Layers, rows: Array) -> Array:
        """Standardised rows (n, width) -> -log P (n,), less the Gaussian's constant."""
        outputs = self._outputs(layers, rows)
        if not self._groups:
            return self._gaussian(outputs, rows)
        if not self._reals:
            return self._categorical(outputs, rows)
        outputs, logits = self.ops.split(outputs, 2 * self._reals)
        return self._gaussian(outputs, rows) + self._categorical(logits, rows)

    def _gaussian(self, outputs: Array, rows: Array) -> Array:
        ops = self.ops
        mean, log_variance = ops.split(outputs, self._reals)
        error = mean - rows[:, self._change : self._change + self._reals]
        variance = ops.exp(log_variance) + VARIANCE_FLOOR
        terms = ops.log(variance)
        terms += error * error / variance
        return ops.dot(terms, self._halves)

    def _categorical(self, logits: Array, rows: Array) -> Array:
        ops = self.ops
        next_obs = rows[:, : self._obs_width] + rows[:, self._change :]
        happened = ops.one_hot(ops.columns(next_obs, self._obs_columns), 0, self._obs_classes)
        total, odds = ops.dot(logits * happened, self._minus_ones), ops.exp(logits)
        for classes, entries in self._groups:
            group, odds = ops.split(odds, classes * entries)
            total = total - ops.dot(ops.log(ops.sums(group, classes)), self._minus_ones[:entries])
        return total
