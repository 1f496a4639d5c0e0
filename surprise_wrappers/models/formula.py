"""Runs a function of rows in whichever way is quickest for the rows at hand."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from surprise_wrappers.models.ops import NUMPY, Ops, torch_ops
from surprise_wrappers.models.tape import SYMBOLS, Symbol, record
from surprise_wrappers.support.arrays import Array, to_device, to_host

# benchmarks/speed/crossover.py can measure both. The second is an estimate.
TAPE_ROWS = 64  # above which NumPy's matrix products beat a tape's row-by-row replay
GPU_WORK = 30_000_000  # multiply-adds in a batch, above which a GPU beats NumPy, copies included
SLICE_VALUES = 2**16  # many rows are handled in slices that stay in the cache
CPU = torch.device("cpu")


class Formula:
    """``function(ops, rows)`` gives float32 values of ``shape`` for each row, from constants that never change.

    It takes ``work`` multiply-adds a row. An array gives an array, and a tensor a tensor on its device.
    """

    def __init__(
        self,
        function: Callable[[Ops, Array], Array],
        shape: tuple[int, ...] = (),
        work: int = 1,
        device: torch.device = CPU,
    ) -> None:
        self._function, self._shape, self._work, self._device = function, shape, work, device
        # A replay reads all the weights for each row, which costs more once they outgrow the cache.
        self._tape_rows = TAPE_ROWS if work <= 2**17 else TAPE_ROWS // 8
        self._replay: Callable[[np.ndarray, np.ndarray], None] | None = None
        self._torch_ops: dict[torch.device, Ops] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_replay": None, "_torch_ops": {}}

    def bind(self, rows: np.ndarray, out: np.ndarray) -> Callable[[], Any]:
        """A function that fills ``out`` from whatever ``rows`` holds by then."""
        if len(rows) > self._tape_rows:
            return lambda: np.copyto(out, self(rows))
        if self._replay is None:
            self._replay = record(lambda row: self._function(SYMBOLS, row), rows.shape[1], rows.dtype)
        return partial(self._replay, rows, out)

    def __call__(self, rows: Array) -> Array:
        if isinstance(rows, Symbol):  # it is part of a larger formula
            return self._function(SYMBOLS, rows)
        if not isinstance(rows, np.ndarray):
            if rows.device not in self._torch_ops:
                self._torch_ops[rows.device] = torch_ops(rows.device)
            return self._function(self._torch_ops[rows.device], rows)
        if (count := len(rows)) <= self._tape_rows:
            self.bind(rows, out := np.empty((count, *self._shape), np.float32))()
            return out
        if self._device.type == "cuda" and count * self._work > GPU_WORK:
            with torch.autocast("cuda", enabled=False):
                return to_host(self(to_device(rows, self._device)))
        step = max(1, SLICE_VALUES // rows.shape[1])
        parts = [self._function(NUMPY, rows[start : start + step]) for start in range(0, count, step)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
