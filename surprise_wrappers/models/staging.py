"""Rows on the host that wait for the next fit."""

import numpy as np


class Staging:
    """One block that is filled and emptied again and again, so that a step allocates nothing."""

    def __init__(self, usual_size: int, width: int, dtype: np.dtype) -> None:
        self._usual_size = usual_size
        self._block = np.empty((0, width), dtype)
        self._count = 0

    @property
    def rows(self) -> np.ndarray:
        """A view, which the first ``add`` after ``clear`` overwrites."""
        return self._block[: self._count]

    def add(self, rows: np.ndarray) -> int:
        """Copy the rows in, and return how many are waiting."""
        start, end = self._count, self._count + len(rows)
        if end > len(self._block):
            block = np.empty((max(end, self._usual_size), rows.shape[1]), self._block.dtype)
            block[:start] = self.rows
            self._block = block
        self._block[start:end] = rows
        self._count = end
        return end

    def clear(self) -> None:
        self._count = 0

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_block": self.rows}
