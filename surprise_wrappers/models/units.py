"""Standard units for the model's inputs and targets, from the moments of all rows so far."""

from typing import NamedTuple

import numpy as np

from surprise_wrappers.encoding.transitions import Layout
from surprise_wrappers.models.ops import Ops
from surprise_wrappers.support.arrays import Array
from surprise_wrappers.support.compiled import clip, compiled_in_place
from surprise_wrappers.support.state import Stateful

LIMIT = 10.0  # standard units; the model sees anything beyond as if it were at the limit
RAW_LIMIT = 1e12  # the same in the env's own units, where it keeps squares finite
TINY, HUGE = 1e-20, 1e30  # the smallest scale and the largest value, well inside float32
CLASS_UNIT = 2.0**-24  # shrinks class indices, exactly, to where the limit leaves them alone


class Units(NamedTuple):
    centre: np.ndarray  # (1, row width)
    inverse_scale: np.ndarray  # (1, row width)
    limit: float

    def standardise(self, ops: Ops, rows: Array) -> Array:
        rows = rows - ops.constant(self.centre)
        rows *= ops.constant(self.inverse_scale)
        return ops.float32(ops.bound(rows, self.limit))

    @classmethod
    def of(cls, layout: Layout, centre: np.ndarray, scale: np.ndarray, dtype: type | np.dtype, limit: float) -> Units:
        # Where an entry has never moved, any move at all is at the limit, whatever its units.
        inverse_scale = np.where(layout.is_real(), 1 / np.maximum(scale, TINY), CLASS_UNIT)
        return cls(centre.astype(dtype)[None], inverse_scale.astype(dtype)[None], limit)


@compiled_in_place
def _shift_and_add(
    rows: np.ndarray, origin: np.ndarray, total: np.ndarray, squares: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(rows)):
        given, shifted = rows[row], out[row]
        for i in range(len(origin)):
            shifted[i] = clip(given[i] - origin[i], -HUGE, HUGE)
        for i in range(len(origin)):
            total[i] += shifted[i]
            squares[i] += np.float64(shifted[i]) ** 2


class Moments(Stateful):
    """Sums over rows measured from ``origin``, which lets float32 hold data with a large offset."""

    saved = "origin", "count", "total", "squares"

    def __init__(self, layout: Layout) -> None:
        self._layout, self.count = layout, 0
        self.origin = np.zeros(layout.width, layout.dtype)  # the first row's real inputs
        self.total, self.squares = np.zeros((2, layout.width))

    def add(self, rows: np.ndarray) -> np.ndarray:
        """Count these rows in, and return them as float32 from the origin."""
        if not self.count:
            is_input = self._layout.is_real() & (np.arange(self._layout.width) < self._layout.change_start)
            self.origin = np.where(is_input, rows[0], 0)
        _shift_and_add(rows, self.origin, self.total, self.squares, shifted := np.empty(rows.shape, np.float32))
        self.count += len(rows)
        return shifted

    def centre_and_scale(self) -> tuple[np.ndarray, np.ndarray]:
        """Inputs get their mean and deviation. Changes get zero and their root mean square.

        By its deviation, the steady change of a clock would be nothing but magnified rounding error.
        """
        layout = self._layout
        centre = np.where(layout.is_real(), self.total / self.count, 0)
        centre[layout.change_start :] = 0
        return self.origin + centre, np.sqrt(np.maximum(self.squares / self.count - centre**2, 0))
