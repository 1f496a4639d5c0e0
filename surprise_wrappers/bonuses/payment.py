"""Adds up the parts of a bonus: each one's raw values, clipped, centred and weighted."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.arrays import Array
from surprise_wrappers.support.compiled import clip, compiled_in_place, elementwise, ready

SAMPLED_ENVS = 32  # a few envs stand for many, so that a sample of values spans more than a moment of their episodes


class Source(Protocol):
    """A plain bonus, as a payment needs it."""

    limits: tuple[float, float, float]  # the least and the most that a raw value counts as, and the one that is paid 0
    paid: list[Array] | None  # a sample of its raw values, if it keeps one: bytes of float32, or tensors

    @property
    def episodic(self) -> bool: ...

    def values(self, batch: Transitions) -> Array: ...

    def scorer(self, batch: Transitions, out: np.ndarray) -> Callable[[], Any]: ...

    def require_finite(self, raw: np.ndarray) -> None: ...

    def kept(self, raw: np.ndarray) -> np.ndarray: ...

    def rescore(self, batch: Transitions, kept: np.ndarray) -> np.ndarray: ...


class Term(NamedTuple):
    source: Source
    factor: float


@elementwise
def _scaled(raw: Any, low: float, high: float, centre: float, factor: float) -> Any:
    return (clip(raw, low, high) - centre) * factor


@compiled_in_place
def _add_up(raw: np.ndarray, scales: np.ndarray, out: np.ndarray, eta: float, learning: bool) -> bool:
    """``raw`` is (terms, n). Returns whether it was finite. The last column of ``scales`` sums each term's sizes."""
    finite = True
    for row in range(len(out)):
        out[row] = 0
    for term in range(len(raw)):
        low, high, centre, factor, size = scales[term]
        for row in range(len(out)):
            value = _scaled(raw[term, row], low, high, centre, eta * factor)
            out[row] += value
            size += abs(value)
            finite &= abs(raw[term, row]) < math.inf
        if learning:
            scales[term, -1] = size
    return finite


class Payment:
    """It holds until the next fit. A wrapper refills one batch in place, so its calls are prepared once."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._terms = terms
        self._scales = np.array([(*source.limits, factor, 0) for source, factor in terms], float).reshape(-1, 5)
        self._sizes_on_device: list[Any] = [0.0] * len(terms)
        self._batch: Transitions | None = None
        self._prepared: Any = None
        self._raw: Any = ()  # (terms, n), of the latest batch on the host

    def __reduce__(self) -> tuple[type, tuple[Sequence[Term]]]:
        return Payment, (self._terms,)

    def values(self, batch: Transitions, eta: float, learning: bool = False) -> Array:
        """(n,) float32. For a refilled batch, the next call overwrites it."""
        if batch is self._batch:
            scorers, add_up, raw, samples, out = self._prepared
        elif not isinstance(batch.rows, np.ndarray):
            return self._on_device(batch, eta, learning)
        else:
            scorers, add_up, raw, samples, out = prepared = self._prepare(batch)
            if batch.refilled:
                self._batch, self._prepared = batch, prepared
        for scorer in scorers:
            scorer()
        self._raw = raw
        if not add_up(eta, learning):
            self._refuse(raw)
        if learning:
            for paid, sample in samples:
                paid.append(sample.tobytes())
        return out

    def kept(self) -> list[tuple[Source, np.ndarray]]:
        """What each episodic term needs in order to score the step that has just been paid again."""
        return [
            (source, source.kept(self._raw[term])) for term, (source, _) in enumerate(self._terms) if source.episodic
        ]

    def rescored(self, batch: Transitions, kept: Mapping[Source, np.ndarray], eta: float) -> np.ndarray:
        """(n,) float32 for stored transitions."""
        raw, out = np.empty((len(self._terms), len(batch)), np.float32), np.empty(len(batch), np.float32)
        for (source, _), values in zip(self._terms, raw, strict=True):
            values[:] = source.rescore(batch, kept[source])
        if not _add_up(raw, self._scales, out, eta, False):
            self._refuse(raw)
        return out

    def shares(self) -> dict[Source, float]:
        """Each term's share of the absolute values that were paid while learning. Empty if nothing was."""
        sizes = (
            self._scales[:, -1] + [float(size) for size in self._sizes_on_device]
            if self._terms[1:]
            else np.ones(len(self._terms))
        )
        total = sizes.sum()
        return {term.source: float(size / total) for term, size in zip(self._terms, sizes, strict=True) if total > 0}

    def _refuse(self, raw: np.ndarray) -> None:
        for (source, _), values in zip(self._terms, raw, strict=True):
            source.require_finite(values)

    def _prepare(self, batch: Transitions) -> tuple[Any, ...]:
        count = len(batch.rows)
        raw = np.zeros((len(self._terms), count), np.float32)
        pairs = [(source, values) for (source, _), values in zip(self._terms, raw, strict=True) if count]
        samples = [(source.paid, _sample(values)) for source, values in pairs if source.paid is not None]
        scorers, out = [source.scorer(batch, values) for source, values in pairs], np.empty(count, np.float32)
        add_up: Callable[..., bool] = partial(_add_up, raw, self._scales, out)
        if batch.refilled:
            scorers, add_up = [*map(ready, scorers)], ready(add_up, 1.0, True)
        return scorers, add_up, raw, samples, out

    def _on_device(self, batch: Transitions, eta: float, learning: bool) -> torch.Tensor:
        out = batch.rows.new_zeros(len(batch), dtype=torch.float32)
        for term, (source, factor) in enumerate(self._terms if len(batch) else ()):
            raw = source.values(batch)
            out += (value := _scaled(raw, *source.limits, eta * factor))
            if learning and len(self._terms) > 1:
                self._sizes_on_device[term] = self._sizes_on_device[term] + value.abs().nansum()
            if learning and source.paid is not None:
                source.paid.append(_sample(raw).clone())
        return out


def _sample(values: Array) -> Array:
    return values[:: -(-len(values) // SAMPLED_ENVS)]
