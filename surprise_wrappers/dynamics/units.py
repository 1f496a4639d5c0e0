"""Standard units for the model's inputs and targets, from the moments of all rows so far."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surprise_wrappers.dynamics.arrays import Array, Ops
from surprise_wrappers.transitions import Layout

LIMIT = 10.0  # standard units; the model sees anything beyond as if it were at the limit
RAW_LIMIT = 1e12  # the same in the env's own units, where it keeps squares finite
TINY, HUGE = 1e-20, 1e30  # the smallest scale and the largest value, well inside float32
CLASS_UNIT = 2.0**-24  # shrinks class indices, exactly, to where the limit leaves them alone


class Units(NamedTuple):
    centre: Array  # (1, row width)
    inverse_scale: Array  # (1, row width)
    limit: float

    def on(self, place: Callable[[np.ndarray], Array]) -> "Units":
        return Units(place(self.centre), place(self.inverse_scale), self.limit)

    def standardise(self, ops: Ops, rows: Array) -> Array:
        rows = rows - self.centre
        rows *= self.inverse_scale
        return ops.float32(ops.bound(rows, self.limit))

    @classmethod
    def of(cls, layout: Layout, centre: np.ndarray, scale: np.ndarray, dtype: np.dtype, limit: float) -> "Units":
        # Where an entry has never moved, any move at all is at the limit, whatever its units.
        inverse_scale = np.where(layout.is_real(), 1 / np.maximum(scale, TINY), CLASS_UNIT)
        return cls(centre.astype(dtype)[None], inverse_scale.astype(dtype)[None], limit)


@dataclass
class Moments:
    """Sums over rows measured from ``origin``, which lets float32 hold data with a large offset."""

    origin: np.ndarray
    count: np.ndarray
    total: np.ndarray
    squares: np.ndarray

    @classmethod
    def starting_at(cls, layout: Layout, row: np.ndarray) -> "Moments":
        is_input = layout.is_real() & (np.arange(layout.width) < layout.change_start)
        return cls(np.where(is_input, row, 0), np.zeros(()), np.zeros(layout.width), np.zeros(layout.width))

    def add(self, rows: np.ndarray) -> np.ndarray:
        """Count these rows in, and return them as float32 from the origin."""
        shifted = (rows - self.origin).clip(-HUGE, HUGE).astype(np.float32, copy=False)
        wide = shifted.astype(float)
        self.count += len(rows)
        self.total += np.einsum("ij->j", wide)
        self.squares += np.einsum("ij,ij->j", wide, wide)
        return shifted

    def centre_and_scale(self, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
        """Inputs get their mean and deviation. Changes get zero and their root mean square.

        By its deviation, the steady change of a clock would be nothing but magnified rounding error.
        """
        centre = np.where(layout.is_real(), self.total / self.count, 0)
        centre[layout.change_start :] = 0
        return self.origin + centre, np.sqrt(np.maximum(self.squares / self.count - centre**2, 0))
