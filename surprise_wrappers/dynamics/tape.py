"""Records the NumPy calls that a formula makes, to replay them on fixed buffers.

On one step's few rows, slicing, allocating, broadcasting and Python's own calls cost more than the
arithmetic. A replay does none of those. The formula must not branch on its data.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

Call = tuple[Callable[..., Any], tuple[Any, ...]]

# NumPy's BLAS starts threads of its own for products not much larger, and they fight with torch's.
TORCH_PRODUCT = 200_000  # multiply-adds
TILED_VALUES = 8192  # up to this size, a constant in its full shape is quicker than a broadcast


class _Traced(np.ndarray):
    """An array that notes what is done with it and with its views."""

    calls: list[Call] | None

    def __array_finalize__(self, source: Any) -> None:
        self.calls = getattr(source, "calls", None)

    def __setitem__(self, key: Any, value: Any) -> None:
        _run(self, np.asarray(self), np.asarray(self).__setitem__, key, np.asarray(value))

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any
    ) -> Any:
        plain = [np.asarray(x) if isinstance(x, _Traced) else x for x in inputs]
        target = getattr(ufunc, method)(*plain, **options) if out is None else np.asarray(out[0])
        if method != "__call__":
            return _run(self, target, partial(getattr(ufunc, method), out=target, **options), *plain)
        for i, x in enumerate(inputs):
            if np.isscalar(x):
                plain[i] = np.array(x, self.dtype)
            elif not isinstance(x, _Traced) and target.size <= TILED_VALUES:
                plain[i] = np.broadcast_to(x, target.shape).copy()
        return _run(self, target, ufunc, *plain, target)


def _run(source: np.ndarray, target: np.ndarray, function: Callable[..., Any], *arguments: Any) -> np.ndarray:
    """Make a call that fills ``target``, and note it if ``source`` is being recorded."""
    function(*arguments)
    if not isinstance(source, _Traced) or source.calls is None:
        return target
    source.calls.append((function, arguments))
    traced = target.view(_Traced)
    traced.calls = source.calls
    return traced


def dot(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    plain, target = np.asarray(x), np.empty((len(x), *weight.shape[1:]), np.float32)
    if len(x) * weight.size < TORCH_PRODUCT:
        return _run(x, target, plain.dot, weight, target)
    product = partial(torch.matmul, out=torch.from_numpy(target))
    return _run(x, target, product, torch.from_numpy(plain), torch.from_numpy(weight))


def columns(x: np.ndarray, indices: np.ndarray) -> np.ndarray:
    target = np.empty((len(x), len(indices)), x.dtype)
    return _run(x, target, np.asarray(x).take, indices, 1, target, "clip")


def float32(x: np.ndarray) -> np.ndarray:
    if x.dtype == np.float32:
        return x
    target = np.empty(x.shape, np.float32)
    return _run(x, target, target.__setitem__, ..., np.asarray(x))


class Tape:
    """``formula``, which maps rows to one float32 each, recorded for ``shape[0]`` rows at a time."""

    def __init__(
        self, formula: Callable[[np.ndarray], np.ndarray], shape: tuple[int, int], dtype: np.dtype
    ) -> None:
        self._rows = np.zeros(shape, dtype)
        self._calls: list[Call] = []
        traced = self._rows.view(_Traced)
        traced.calls = self._calls
        with np.errstate(all="ignore"):  # zeros may be far outside the data
            self._values = np.asarray(formula(traced))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        count, size = len(rows), len(self._rows)
        if count > size:
            return np.concatenate([self(rows[start : start + size]) for start in range(0, count, size)])
        if count == size:
            self._rows[...] = rows
        else:
            self._rows[:count], self._rows[count:] = rows, rows[0]
        for function, arguments in self._calls:
            function(*arguments)
        return self._values.copy() if count == size else self._values[:count].copy()
