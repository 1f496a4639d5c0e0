"""The one formula for P(s'|s, a), on NumPy arrays, torch tensors or a tape's symbols."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from surprise_wrappers.encoding.transitions import Layout
from surprise_wrappers.models.features import OneHot
from surprise_wrappers.models.layers import OUTPUT_LIMIT, Layers, Sizes, forward, layer_sizes
from surprise_wrappers.models.ops import Ops
from surprise_wrappers.models.units import LIMIT, RAW_LIMIT
from surprise_wrappers.support.arrays import Array

# Without a floor, an entry that can be predicted exactly would drown out the rest.
VARIANCE_FLOOR = math.exp(-4)  # in standard units
RAW_VARIANCE_FLOOR = 1e-8  # in the env's own units


class Architecture(NamedTuple):
    layout: Layout
    net_arch: tuple[int, ...]
    separate: bool = False  # the log deviation has a network of its own
    raw: bool = False  # the target is s' and nothing is standardised

    @property
    def sizes(self) -> Sizes:
        """Classes enter one-hot. A real entry has two outputs, for mean and spread, and a class has one."""
        reals, logits = self.layout.real_obs_width, sum(self.layout.obs_classes)
        outputs = [reals + logits, reals] if self.separate else [2 * reals + logits]
        return layer_sizes([(sum(self.layout.one_hot_widths), last) for last in outputs if last], self.net_arch)

    @property
    def limit(self) -> float:
        """On the values that the model sees."""
        return RAW_LIMIT if self.raw else LIMIT


class Prediction(NamedTuple):
    """Arrays with a row for each transition, or None where the observation has no entry of that kind."""

    mean: Array
    variance: Array
    logits: Array


class Likelihood:
    """A diagonal Gaussian over the real entries, times a categorical for each discrete one.

    Rows are (n, width), in the model's units.
    """

    def __init__(self, architecture: Architecture, ops: Ops) -> None:
        self.architecture, self.ops, layout, place = architecture, ops, architecture.layout, ops.constant
        self._inputs, self._classes = OneHot.of_inputs(layout), OneHot.of_obs(layout, reals=False)
        self._reals, self._change = layout.real_obs_width, layout.change_start
        counts = {n: layout.obs_classes.count(n) for n in sorted(set(layout.obs_classes))}
        self._groups = [(n, entries, place(np.arange(n * entries) // n)) for n, entries in counts.items()]
        self._minus_ones = place(np.full(sum(layout.obs_classes), -1, np.float32))
        self._halves = place(np.full(self._reals, 0.5, np.float32))

    def predict(self, layers: Layers, rows: Array) -> Prediction:
        ops, architecture, reals = self.ops, self.architecture, self._reals
        x, depth, limit = (
            self._inputs(ops, rows),
            len(architecture.net_arch) + 1,
            RAW_LIMIT if architecture.raw else OUTPUT_LIMIT,
        )
        outputs, logits = forward(ops, layers[:depth], x, limit), None
        if self._groups:
            outputs, logits = (
                ops.split(outputs, reals if architecture.separate else 2 * reals) if reals else (None, outputs)
            )
            if architecture.raw:
                logits = logits.clip(-OUTPUT_LIMIT, OUTPUT_LIMIT)
        if not reals:
            return Prediction(None, None, logits)
        if architecture.separate:
            mean, log_variance = outputs, forward(ops, layers[depth:], x, limit) * 2
        else:
            mean, log_variance = ops.split(outputs, reals)
        if architecture.raw or architecture.separate:
            log_variance = log_variance.clip(-OUTPUT_LIMIT, OUTPUT_LIMIT)
        return Prediction(
            mean, ops.exp(log_variance) + (RAW_VARIANCE_FLOOR if architecture.raw else VARIANCE_FLOOR), logits
        )

    def _error(self, mean: Array, rows: Array) -> Array:
        change = rows[:, self._change : self._change + self._reals]
        return mean - (rows[:, : self._reals] + change if self.architecture.raw else change)

    def _next_classes(self, rows: Array) -> Array:
        return self._classes(self.ops, rows[:, : self.architecture.layout.obs_width] + rows[:, self._change :])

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

    def errors_by_entry(self, prediction: Prediction, rows: np.ndarray) -> np.ndarray:
        """The mean squared error (obs width,) of each entry, with discrete ones one-hot. For arrays alone."""
        layout = self.architecture.layout
        errors, classes = np.zeros(layout.obs_width), layout.obs_classes
        if prediction.mean is not None:
            errors[: self._reals] = np.square(self._error(prediction.mean, rows), dtype=float).mean(0)
        if classes:
            of_classes = np.square(np.hstack(self.probabilities(prediction)) - self._next_classes(rows)).mean(0)
            entries = np.argsort(classes, kind="stable").repeat(sorted(classes))
            errors[self._reals :] = np.bincount(entries, of_classes)
        return errors

    def __call__(self, layers: Layers, rows: Array) -> Array:
        """The surprisal (n,) under these weights, which is what a fit lowers."""
        return self.surprisal(self.predict(layers, rows), rows)
