"""Standard units for the model's inputs and targets, from the moments of all rows so far."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surprise_wrappers.dynamics.arrays import Array, Ops
from surprise_wrappers.transitions import Layout

LIMIT = 10.0  # standard units; the model sees anything beyond as if it were at the limit
TINY, HUGE = 1e-30, 1e30  # well inside float32


class Units(NamedTuple):
    """Arrays of shape (1, row width). Class indices pass through unchanged."""

    centre: Array
    low: Array
    high: Array
    inverse_scale: Array

    def standardise(self, ops: Ops, rows: Array) -> Array:
        # The subtraction is in the rows' own precision, and the clip keeps the product from overflowing.
        return ops.clip(ops.float32(rows - self.centre), self.low, self.high) * self.inverse_scale

    @classmethod
    def of(cls, layout: Layout, centre: np.ndarray, scale: np.ndarray, dtype: np.dtype) -> "Units":
        real = layout.is_real()
        # Where an entry has never moved, any move at all is at the limit, whatever its units.
        scale = np.where(real, np.maximum(scale, TINY), 1).astype(np.float32)[None]
        high = np.where(real, LIMIT * scale, np.float32(np.inf))
        return cls(centre.astype(dtype)[None], -high, high, 1 / scale)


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
