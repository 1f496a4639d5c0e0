"""Divides the observations into cells, and names each cell by a 64-bit key."""

from typing import Any

import numpy as np

from surprise_wrappers.bonuses.extent import Extent, typical_steps
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.models.units import HUGE, TINY
from surprise_wrappers.support.arrays import Array, DeviceCopies
from surprise_wrappers.support.compiled import clip, compiled_in_place, elementwise, nearest_integer
from surprise_wrappers.support.state import Stateful

CELL_MOVES = 3.0  # a cell's width. Noise then stays inside one cell.
LATTICE = 10.0  # an entry whose usual move is under so many of its smallest gets a cell for each value
FURTHEST_CELL = 2.0**30


@elementwise
def _term(entry: Any, middle: Any, cells_per_unit: Any, factor: Any) -> Any:
    """Sums of these wrap around, so their order does not matter."""
    index = (clip(entry, -HUGE, HUGE) - middle) * cells_per_unit
    return nearest_integer(clip(index, -FURTHEST_CELL, FURTHEST_CELL)) * factor


@compiled_in_place
def key_of(row: np.ndarray, middle: np.ndarray, cells_per_unit: np.ndarray, factors: np.ndarray) -> int:
    key, change = 0, row[-len(middle) :]
    for i in range(len(middle)):
        key += _term(row[i] + change[i], middle[i], cells_per_unit[i], factors[i])
    return key


@compiled_in_place
def _keys(rows: np.ndarray, middle: np.ndarray, cells_per_unit: np.ndarray, factors: np.ndarray, out: Any) -> None:
    for row in range(len(rows)):
        out[row] = key_of(rows[row], middle, cells_per_unit, factors)


class Cells(Stateful):
    """Each array has a value for each entry of the flat observation."""

    saved = "extent", "middle", "cells_per_unit", "drawn"

    def __init__(self, width: int) -> None:
        self.extent, self._copies = Extent(width), DeviceCopies()
        self.middle = np.zeros(width)  # of one cell
        self.cells_per_unit = np.zeros(width)  # 0 for an entry that tells no cells apart
        self.drawn = False
        # Saved states depend on these, and only RandomState promises a stream that never changes.
        self.factors = np.random.RandomState(0).randint(-(2**63), 2**63 - 1, width, np.int64) | 1

    def keys(self, batch: Transitions) -> Array:
        """(n,) int64, for the cell of each s'."""
        rows = batch.rows
        if isinstance(rows, np.ndarray):
            _keys(rows, self.middle, self.cells_per_unit, self.factors, out := np.empty(len(rows), np.int64))
            return out
        grid = (self._copies(each, rows.device) for each in (self.middle, self.cells_per_unit, self.factors))
        return _term(batch.next_obs, *grid).sum(1)

    def update(self, history: History) -> bool:
        """Draw the cells anew if the data has doubled or an entry has moved for the first time, and say so."""
        extent, count = self.extent, history.moments.count
        moving = np.count_nonzero(extent.moves)
        extent.add(history)
        doubled = count.bit_length() > (count - len(history.recent)).bit_length()
        if self.drawn and not doubled and np.count_nonzero(extent.moves) == moving:
            return False
        (step, moved), real = typical_steps(history), history.layout.is_real()[: len(self.middle)]
        usual_move = step * np.sqrt(count / np.maximum(extent.moves, 1))
        lattice = usual_move < LATTICE * extent.smallest_move
        # A lattice stays where it is, so the keys that episodes under way have seen keep their meaning.
        origin = history.moments.origin[: len(self.middle)].astype(float).clip(-HUGE, HUGE)
        self.middle = np.where(lattice | ~real, origin, (extent.low + extent.high) / 2)
        size = np.where(lattice, np.maximum(extent.smallest_move, TINY), CELL_MOVES * usual_move)
        self.cells_per_unit, self._copies = np.where(real, moved / size, 1), DeviceCopies()
        self.drawn = True
        return True
