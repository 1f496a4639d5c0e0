"""Divides the observations into cells, and names each cell by a 64-bit key."""

from typing import Any

import numpy as np

from surprise_wrappers.bonuses.extent import Extent, typical_steps
from surprise_wrappers.bonuses.predictability import predictability
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.dynamics import DynamicsModel
from surprise_wrappers.models.history import History
from surprise_wrappers.models.units import HUGE, TINY
from surprise_wrappers.support.arrays import Array, DeviceCopies
from surprise_wrappers.support.compiled import clip, compiled_in_place, elementwise, inner, nearest_integer
from surprise_wrappers.support.state import Stateful

CELL_STEPS = 2.0  # the narrowest cell
LATTICE = 10.0  # an entry whose usual move is under so many of its smallest can have a cell for each value
SAMPLE, DISTINCT = 4096, 0.3  # so many recent steps may be in this share of as many cells
NOISE = 0.15  # the predictability under which an entry is left out
WIDTHS = 0.25, 4096.0  # of a widened cell, in steps, between which a bisection searches
HALVINGS = 7
REDRAW, HASTY_REDRAW = 1.4, 1.1  # the data's growth before cells are drawn anew, and if they have become too fine
FURTHEST_CELL = 2.0**30


@elementwise
def _term(entry: Any, middle: Any, cells_per_unit: Any, factor: Any) -> Any:
    """Sums of these wrap around, so their order does not matter."""
    index = (clip(entry, -HUGE, HUGE) - middle) * cells_per_unit
    return nearest_integer(clip(index, -FURTHEST_CELL, FURTHEST_CELL)) * factor


@inner
def key_of(row: np.ndarray, middle: np.ndarray, cells_per_unit: np.ndarray, factors: np.ndarray) -> int:
    key, change = 0, row[-len(middle) :]
    for i in range(len(middle)):
        key += _term(row[i] + change[i], middle[i], cells_per_unit[i], factors[i])
    return key


@compiled_in_place
def _keys(rows: np.ndarray, middle: np.ndarray, cells_per_unit: np.ndarray, factors: np.ndarray, out: Any) -> None:
    for row in range(len(rows)):
        out[row] = key_of(rows[row], middle, cells_per_unit, factors)


@compiled_in_place
def _leave_cell(rows: np.ndarray, middle: np.ndarray, cells_per_unit: np.ndarray, factors: np.ndarray, out: Any) -> int:
    """Fill the start of ``out`` with the keys of the steps that change cell, and return how many those are."""
    count = 0
    for row in range(len(rows)):
        before, obs = 0, rows[row]
        for i in range(len(middle)):
            before += _term(obs[i], middle[i], cells_per_unit[i], factors[i])
        out[count] = key_of(obs, middle, cells_per_unit, factors)
        count += out[count] != before
    return count


class Cells(Stateful):
    """Each array has a value for each entry of the flat observation."""

    saved = "extent", "middle", "cells_per_unit", "drawn_at", "distinct"

    def __init__(self, width: int) -> None:
        self.extent, self._copies = Extent(width), DeviceCopies()
        self.middle = np.zeros(width)  # of one cell
        self.cells_per_unit = np.zeros(width)  # 0 for an entry that tells no cells apart
        self.drawn_at = 0  # transitions
        self.distinct = 0.0  # the recent steps' cells, as a share of those steps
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

    def entered(self, batch: Transitions) -> np.ndarray:
        """The keys of the steps that came from another cell."""
        keys = np.empty(len(batch), np.int64)
        return keys[: _leave_cell(batch.rows, self.middle, self.cells_per_unit, self.factors, keys)]

    def update(self, history: History, model: DynamicsModel | None) -> bool:
        """Draw the cells anew if that is due, and say whether they have changed."""
        extent, count, sample = self.extent, history.moments.count, history.latest(SAMPLE)
        moving, before = np.count_nonzero(extent.moves), np.array([self.middle, self.cells_per_unit])
        extent.add(history)
        self._measure(sample)
        due = self.drawn_at * (HASTY_REDRAW if self.distinct > 1.5 * DISTINCT else REDRAW)
        if count < due and np.count_nonzero(extent.moves) == moving and not history.recoded:
            return False
        self._draw(history, sample, model)
        first, self.drawn_at, self._copies = not self.drawn_at, count, DeviceCopies()
        return first or history.recoded or not np.array_equal(before, [self.middle, self.cells_per_unit])

    def _measure(self, sample: Transitions) -> None:
        self.distinct = float(1 + np.count_nonzero(np.diff(np.sort(self.keys(sample))))) / len(sample)

    def _draw(self, history: History, sample: Transitions, model: DynamicsModel | None) -> None:
        """The finest cells, or else the finest that steps share, with the least predictable entries the coarsest."""
        extent, width = self.extent, len(self.middle)
        (step, moved), real = typical_steps(history), history.layout.is_real()[:width]
        move_rates, length = extent.moves / history.moments.count, extent.high - extent.low
        lattice = ~real | (step < LATTICE * extent.smallest_move * np.sqrt(move_rates))
        finest = np.where(lattice, np.where(real, np.maximum(extent.smallest_move, TINY), 1), CELL_STEPS * step)
        # A lattice stays where it is, so its counts and the keys that episodes under way have seen keep their meaning.
        origin = history.moments.origin[:width].astype(float).clip(-HUGE, HUGE)

        def shared(counted: np.ndarray, sizes: np.ndarray) -> bool:
            widened, sizes = sizes > finest, np.maximum(sizes, finest)
            self.cells_per_unit = (counted & ~(widened & (length < 2 * sizes))) / sizes
            # Off centre, so that no border runs through a lattice's points.
            middle = np.where(lattice & ~widened, origin, (extent.low + extent.high) / 2 + sizes / 997)
            self.middle = np.where(self.cells_per_unit > 0, middle, 0)
            self._measure(sample)
            return self.distinct <= DISTINCT

        if shared(moved | ~real, finest):
            return
        scores = np.ones(width) if model is None else predictability(model, sample, move_rates)
        counted, unit, (fine, coarse) = moved & (scores > NOISE), step / np.maximum(scores, NOISE), WIDTHS
        if shared(counted, finest):
            return
        for _ in range(HALVINGS):
            between = (fine * coarse) ** 0.5
            fine, coarse = (fine, between) if shared(counted, between * unit) else (between, coarse)
        shared(counted, coarse * unit)
        if not self.cells_per_unit.any():  # too many cells tell more than one
            shared(counted, fine * unit)
