"""Rows on the host that wait for the next fit."""

import numpy as np

SMALL = 8192  # bytes, up to which writing to a memoryview is quicker than writing to an array's slice


class Staging:
    """One block that is filled and emptied again and again, so that it takes no new pages."""

    def __init__(self, usual_size: int, width: int, dtype: np.dtype) -> None:
        self._usual_size = usual_size
        self._use(np.empty((0, width), dtype))
        self._filled = 0  # bytes

    def _use(self, block: np.ndarray) -> None:
        self._block, self._room = block, block.nbytes
        self._bytes = block.reshape(-1).view(np.uint8).data

    @property
    def rows(self) -> np.ndarray:
        """A view, which the first ``add`` after ``clear`` may overwrite."""
        return self._block[: self._filled // (self._block.shape[1] * self._block.itemsize)]

    def add(self, rows: np.ndarray) -> None:
        """Copy in rows of the block's dtype."""
        size, start = rows.nbytes, self._filled
        if (end := start + size) > self._room:
            held = self.rows
            self._use(np.empty((max(len(held) + len(rows), self._usual_size), held.shape[1]), held.dtype))
            self._block[: len(held)] = held
        if size <= SMALL:
            self._bytes[start:end] = rows.tobytes()
        else:
            self._block[len(self.rows) :][: len(rows)] = rows
        self._filled = end

    def clear(self) -> None:
        self._filled = 0

    def __getstate__(self) -> tuple[int, np.ndarray]:
        return self._usual_size, self.rows

    def __setstate__(self, state: tuple[int, np.ndarray]) -> None:
        self._usual_size, rows = state
        self._use(rows.copy())
        self._filled = rows.nbytes
