"""Rows on the host that wait for the next fit."""

import numpy as np

SMALL = 1024  # bytes, up to which appending to a bytearray is quicker than writing to an array's slice


class Staging:
    """One block that is filled and emptied again and again, so that it takes no new pages."""

    def __init__(self, usual_size: int, width: int, dtype: np.dtype) -> None:
        self._usual_size = usual_size
        self._block = np.empty((0, width), dtype)
        self._count = 0
        self._latest = bytearray()  # rows that follow the block's

    @property
    def rows(self) -> np.ndarray:
        """A view, which the first ``add`` after ``clear`` may overwrite."""
        self._gather()
        return self._block[: self._count]

    def add(self, rows: np.ndarray) -> None:
        """Copy in rows of the block's dtype."""
        if rows.nbytes <= SMALL:
            self._latest += rows.tobytes()
        else:
            self._gather()
            self._write(rows)

    def _gather(self) -> None:
        if self._latest:
            self._write(np.frombuffer(self._latest, self._block.dtype).reshape(-1, self._block.shape[1]))
            self._latest = bytearray()

    def _write(self, rows: np.ndarray) -> None:
        start, end = self._count, self._count + len(rows)
        if end > len(self._block):
            block = np.empty((max(end, self._usual_size), rows.shape[1]), self._block.dtype)
            block[:start] = self._block[:start]
            self._block = block
        self._block[start:end] = rows
        self._count = end

    def clear(self) -> None:
        self._count, self._latest = 0, bytearray()

    def __getstate__(self) -> dict[str, object]:
        rows = self.rows
        return {**vars(self), "_block": rows}
