"""The one formula for P(s'|s, a), on NumPy arrays, torch tensors or a tape's symbols."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from surprise_wrappers.dynamics.arrays import Array, Ops
from surprise_wrappers.dynamics.form import Form, Layers
from surprise_wrappers.dynamics.units import CLASS_UNIT, RAW_LIMIT
from surprise_wrappers.transitions import Layout

# Without a floor, an entry that can be predicted exactly would drown out the rest.
VARIANCE_FLOOR = math.exp(-4)  # in standard units
RAW_VARIANCE_FLOOR = 1e-8  # in the env's own units
OUTPUT_LIMIT = 30.0  # on logits and log variances, far from where exp overflows


class Prediction(NamedTuple):
    """Arrays with a row for each transition, or None where the observation has no entry of that kind."""

    mean: Array
    variance: Array
    logits: Array


def _one_hot_plan(first_column: int, classes: Sequence[int]) -> tuple[list[int], list[int]]:
    """For each one-hot value, its column and its class. Entries of equal size come together."""
    entries = sorted(enumerate(classes, first_column), key=lambda entry: entry[1])
    return [column for column, n in entries for _ in range(n)], [k for _, n in entries for k in range(n)]


class Likelihood:
    """A diagonal Gaussian over the real entries, times a categorical for each discrete one.

    Rows are (n, width), in the model's units. ``place`` moves a NumPy constant to where ``ops`` works.
    """

    def __init__(self, layout: Layout, form: Form, ops: Ops, place: Callable[[np.ndarray], Array]) -> None:
        self.ops, self._form = ops, form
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
        counts = {n: layout.obs_classes.count(n) for n in sorted(set(layout.obs_classes))}
        self._groups = [(n, entries, place(np.arange(n * entries) // n)) for n, entries in counts.items()]
        self._obs_width = layout.obs_width
        self._minus_ones = place(np.full(len(obs_columns), -1, np.float32))
        self._halves = place(np.full(self._reals, 0.5, np.float32))

    def _network(self, layers: Layers, x: Array) -> Array:
        ops = self.ops
        for weight, bias in layers[:-1]:
            x = ops.tanh(ops.affine(bias, x, weight))
        weight, bias = layers[-1]
        return ops.bound(ops.affine(bias, x, weight), RAW_LIMIT if self._form.raw else OUTPUT_LIMIT)

    def predict(self, layers: Layers, rows: Array) -> Prediction:
        ops, form, reals = self.ops, self._form, self._reals
        if self._has_classes:
            x = ops.one_hot(ops.columns(rows, self._input_columns), self._real_inputs, self._input_classes)
        else:
            x = rows[:, : self._change]
        depth = len(form.net_arch) + 1
        outputs, logits = self._network(layers[:depth], x), None
        if self._groups:
            outputs, logits = ops.split(outputs, reals if form.separate else 2 * reals) if reals else (None, outputs)
            if form.raw:
                logits = logits.clip(-OUTPUT_LIMIT, OUTPUT_LIMIT)
        if not reals:
            return Prediction(None, None, logits)
        if form.separate:
            mean, log_variance = outputs, self._network(layers[depth:], x) * 2
        else:
            mean, log_variance = ops.split(outputs, reals)
        if form.raw or form.separate:
            log_variance = log_variance.clip(-OUTPUT_LIMIT, OUTPUT_LIMIT)
        return Prediction(mean, ops.exp(log_variance) + (RAW_VARIANCE_FLOOR if form.raw else VARIANCE_FLOOR), logits)

    def _error(self, mean: Array, rows: Array) -> Array:
        change = rows[:, self._change : self._change + self._reals]
        return mean - (rows[:, : self._reals] + change if self._form.raw else change)

    def _next_classes(self, rows: Array) -> Array:
        """One-hot, in the order of the logits."""
        next_obs = rows[:, : self._obs_width] + rows[:, self._change :]
        return self.ops.one_hot(self.ops.columns(next_obs, self._obs_columns), 0, self._obs_classes)

    def _odds(self, logits: Array) -> Iterator[tuple[Array, Array, Array]]:
        """For each group of entries of equal size: the odds, each entry's total, and each class's entry."""
        odds = self.ops.exp(logits)
        for classes, entries, owners in self._groups:
            group, odds = self.ops.split(odds, classes * entries)
            yield group, self.ops.sums(group, classes), owners

    def probabilities(self, prediction: Prediction) -> list[Array]:
        """Of every class of every discrete entry, group by group."""
        if prediction.logits is None:
            return []
        return [odds / self.ops.columns(totals, owners) for odds, totals, owners in self._odds(prediction.logits)]

    def surprisal(self, prediction: Prediction, rows: Array) -> Array:
        """-log P(s'|s, a) of shape (n,), less the Gaussian's constant."""
        ops, (mean, variance, logits), parts = self.ops, prediction, []
        if mean is not None:
            error, terms = self._error(mean, rows), ops.log(variance)
            terms += error * error / variance
            parts.append(ops.dot(terms, self._halves))
        if logits is not None:
            total = ops.dot(logits * self._next_classes(rows), self._minus_ones)
            for (_, totals, _), (_, entries, _) in zip(self._odds(logits), self._groups, strict=True):
                total = total - ops.dot(ops.log(totals), self._minus_ones[:entries])
            parts.append(total)
        return sum(parts[1:], parts[0])

    def distance(self, prediction: Prediction, rows: Array) -> Array:
        """The Euclidean distance (n,) from s' to the predicted mean, with discrete entries one-hot."""
        ops, parts = self.ops, []
        if prediction.mean is not None:
            error = self._error(prediction.mean, rows)
            parts.append(ops.dot(error * error, self._halves) * 2)
        rest = self._next_classes(rows) if self._groups else None
        for chances, (classes, entries, _) in zip(self.probabilities(prediction), self._groups, strict=True):
            happened, rest = ops.split(rest, classes * entries)
            error = chances - happened
            parts.append(ops.dot(error * error, self._minus_ones[: classes * entries]) * -1)
        return ops.sqrt(sum(parts[1:], parts[0]))
