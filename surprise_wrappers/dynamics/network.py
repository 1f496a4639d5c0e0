"""The one formula for P(s'|s, a), on NumPy arrays, torch tensors or a tape's symbols."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from surprise_wrappers.dynamics.arrays import Array, Ops
from surprise_wrappers.dynamics.form import Form, Layers
from surprise_wrappers.dynamics.parts import OUTPUT_LIMIT, Parts
from surprise_wrappers.transitions import Layout

# Without a floor, an entry that can be predicted exactly would drown out the rest.
VARIANCE_FLOOR = math.exp(-4)  # in standard units
RAW_VARIANCE_FLOOR = 1e-8  # in the env's own units


class Prediction(NamedTuple):
    """Arrays with a row for each transition, or None where the observation has no entry of that kind."""

    mean: Array
    variance: Array
    logits: Array


class Likelihood(Parts):
    """A diagonal Gaussian over the real entries, times a categorical for each discrete one."""

    def __init__(self, layout: Layout, form: Form, ops: Ops, place: Callable[[np.ndarray], Array]) -> None:
        super().__init__(layout, form, ops, place)
        self._reals, self._change = layout.real_obs_width, layout.change_start
        counts = {n: layout.obs_classes.count(n) for n in sorted(set(layout.obs_classes))}
        self._groups = [(n, entries, place(np.arange(n * entries) // n)) for n, entries in counts.items()]
        self._minus_ones = place(np.full(sum(layout.obs_classes), -1, np.float32))
        self._halves = place(np.full(self._reals, 0.5, np.float32))

    def predict(self, layers: Layers, rows: Array) -> Prediction:
        ops, form, reals = self.ops, self.form, self._reals
        x, networks = self.inputs(rows), self.networks(layers)
        outputs, logits = self.network(networks[0], x), None
        if self._groups:
            outputs, logits = ops.split(outputs, reals if form.separate else 2 * reals) if reals else (None, outputs)
            if form.raw:
                logits = logits.clip(-OUTPUT_LIMIT, OUTPUT_LIMIT)
        if not reals:
            return Prediction(None, None, logits)
        if form.separate:
            mean, log_variance = outputs, self.network(networks[1], x) * 2
        else:
            mean, log_variance = ops.split(outputs, reals)
        if form.raw or form.separate:
            log_variance = log_variance.clip(-OUTPUT_LIMIT, OUTPUT_LIMIT)
        return Prediction(mean, ops.exp(log_variance) + (RAW_VARIANCE_FLOOR if form.raw else VARIANCE_FLOOR), logits)

    def _error(self, mean: Array, rows: Array) -> Array:
        change = rows[:, self._change : self._change + self._reals]
        return mean - (rows[:, : self._reals] + change if self.form.raw else change)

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
            total = ops.dot(logits * self.next_classes(rows), self._minus_ones)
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
        rest = self.next_classes(rows) if self._groups else None
        for chances, (classes, entries, _) in zip(self.probabilities(prediction), self._groups, strict=True):
            happened, rest = ops.split(rest, classes * entries)
            error = chances - happened
            parts.append(ops.dot(error * error, self._minus_ones[: classes * entries]) * -1)
        return ops.sqrt(sum(parts[1:], parts[0]))

    def loss(self, layers: Layers, rows: Array) -> Array:
        """What a fit lowers, of shape (n,)."""
        own = self.form.own
        return own.loss(self, layers, rows) if own else self.surprisal(self.predict(layers, rows), rows)
