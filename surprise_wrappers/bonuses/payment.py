"""Adds up the parts of a bonus: each one's raw values, clipped, centred and weighted."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.arrays import Array
from surprise_wrappers.support.compiled import clip, compiled_in_place, elementwise

SAMPLED_ENVS = 32  # a few envs stand for many, so that a sample of values spans more than a moment of their episodes


class Source(Protocol):
    """A plain bonus, as a payment needs it."""

    limits: tuple[float, float, float]  # the least and the most that a raw value counts as, and the one that is paid 0
    paid: list[Array] | None  # a sample of its raw values, if it keeps one: bytes of float32, or tensors

    def values(self, batch: Transitions) -> Array: ...

    def scorer(self, batch: Transitions, out: np.ndarray) -> Callable[[], Any]: ...

    def require_finite(self, raw: np.ndarray) -> None: ...


class Term(NamedTuple):
    source: Source
    factor: float


@elementwise
def _scaled(raw: Any, low: float, high: float, centre: float, factor: float) -> Any:
    return (clip(raw, low, high) - centre) * factor


@compiled_in_place
def _add_up(raw: np.ndarray, scales: np.ndarray, eta: float, out: np.ndarray) -> bool:
    """``raw`` is (terms, n). Returns whether it was finite."""
    finite = True
    for row in range(len(out)):
        out[row] = 0
    for term in range(len(raw)):
        low, high, centre, factor = scales[term]
        for row in range(len(out)):
            out[row] += _scaled(raw[term, row], low, high, centre, eta * factor)
            finite &= abs(raw[term, row]) < math.inf
    return finite


class Payment:
    """It holds until the next fit. A wrapper refills one batch in place, so its calls are prepared once."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._terms = terms
        self._scales = np.array([(*source.limits, factor) for source, factor in terms]).reshape(-1, 4)
        self._batch: Transitions | None = None
        self._prepared: Any = None

    def __reduce__(self) -> tuple[type, tuple[Sequence[Term]]]:
        return Payment, (self._terms,)

    def values(self, batch: Transitions, eta: float, learning: bool = False) -> Array:
        """(n,) float32. For a refilled batch, the next call overwrites it."""
        if batch is self._batch:
            scorers, raw, samples, out = self._prepared
        elif not isinstance(batch.rows, np.ndarray):
            return self._on_device(batch, eta, learning)
        else:
            scorers, raw, samples, out = prepared = self._prepare(batch)
            if batch.refilled:
                self._batch, self._prepared = batch, prepared
        for scorer in scorers:
            scorer()
        if not _add_up(raw, self._scales, eta, out):
            for (source, _), values in zip(self._terms, raw, strict=True):
                source.require_finite(values)
        if learning:
            for paid, sample in samples:
                paid.append(sample.tobytes())
        return out

    def _prepare(self, batch: Transitions) -> tuple[Any, ...]:
        count = len(batch.rows)
        raw = np.zeros((len(self._terms), count), np.float32)
        pairs = [(source, values) for (source, _), values in zip(self._terms, raw, strict=True) if count]
        samples = [(source.paid, _sample(values)) for source, values in pairs if source.paid is not None]
        return [source.scorer(batch, values) for source, values in pairs], raw, samples, np.empty(count, np.float32)

    def _on_device(self, batch: Transitions, eta: float, learning: bool) -> torch.Tensor:
        out = batch.rows.new_zeros(len(batch), dtype=torch.float32)
        for source, factor in self._terms if len(batch) else ():
            raw = source.values(batch)
            out += _scaled(raw, *source.limits, eta * factor)
            if learning and source.paid is not None:
                source.paid.append(_sample(raw).clone())
        return out


def _sample(values: Array) -> Array:
    return values[:: -(-len(values) // SAMPLED_ENVS)]
