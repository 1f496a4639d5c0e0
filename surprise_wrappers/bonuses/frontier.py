"""Pays for being far out along the entries of the observation that keep growing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.bonuses.extent import Extent, typical_steps
from surprise_wrappers.bonuses.starts import Starts
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.models.units import HUGE
from surprise_wrappers.support.arrays import Array, DeviceCopies
from surprise_wrappers.support.compiled import clip, compiled_in_place, elementwise

PATIENCE = 20.0  # the crossings of an edge that halve its weight


@elementwise
def _term(entry: Any, centre: Any, weight: Any) -> Any:
    return weight * (clip(entry, -HUGE, HUGE) - centre) ** 2


@compiled_in_place
def _sum_terms(rows: np.ndarray, centre: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(rows)):
        total, obs, change = 0.0, rows[row], rows[row, -len(centre) :]
        for i in range(len(centre)):
            total += _term(obs[i] + change[i], centre[i], weights[i])
        out[row] = min(total, HUGE)


@compiled_in_place
def _count_crossings(rows: np.ndarray, lines: np.ndarray, crossings: np.ndarray) -> None:
    width = lines.shape[1]
    for row in range(len(rows)):
        obs, change = rows[row, :width], rows[row, -width:]
        for edge in range(2):
            line, counts = lines[edge], crossings[edge]
            for i in range(width):
                counts[i] += (obs[i] > line[i]) != (obs[i] + change[i] > line[i])


class Frontier(ArrayBonus):
    """The sum, over the two edges of each entry's range, of (steps from the other edge to s') ** 2 * its weight.

    An edge's weight is 1 / (1 + its crossings / 20), so a wall that is often touched stops drawing the agent.
    Up to a constant, the two terms of an entry are one squared distance from a centre.
    """

    rescored = True
    saved = "extent", "starts", "crossings", "centre", "weights", "span"

    def setup(self) -> None:
        width = self.context.layout.obs_width
        self.extent, self._copies = Extent(width), DeviceCopies()
        self.starts = Starts(width, self.context.num_envs)
        self._first_steps: Any = None  # of the step under way
        self.crossings = np.zeros((2, width))  # of lines one step inside the low and the high edges
        self.centre, self.weights = np.zeros(width), np.zeros(width)
        self.span = 0.0  # the most moves that an entry ranges beyond its resets, times the root of an edge's weight

    def score(self, batch: Transitions) -> Array:
        rows = batch.rows
        if isinstance(rows, np.ndarray):
            self.scorer(batch, out := np.empty(len(rows), np.float32))()
            return out
        centre, weights = (self._copies(each, rows.device) for each in (self.centre, self.weights))
        return _term(batch.next_obs, centre, weights).sum(1).clip(max=HUGE)

    def scorer(self, batch: Transitions, out: np.ndarray) -> Callable[[], Any]:
        return partial(_sum_terms, batch.rows, self.centre, self.weights, out)

    def follow(self, batch: Transitions) -> None:
        self._first_steps = self.starts.first_steps(batch) if self.starts.any_starting else None

    def learn(self, batch: Transitions) -> None:
        if self._first_steps:
            self.starts.waiting.append(self._first_steps)

    def reset(self, ended: Array) -> None:
        self.starts.reset(ended)

    def fit(self, history: History) -> None:
        extent, layout, (step, moved) = self.extent, history.layout, typical_steps(history)
        old_edges = np.array([extent.low, extent.high])
        new = extent.add(history)
        self.crossings *= np.exp(-np.abs([extent.low, extent.high] - old_edges) / step)  # those were of the old edges
        self.crossings *= not history.recoded
        lines = np.array([extent.low + step, extent.high - step], layout.dtype)
        for batch in new:
            _count_crossings(batch.rows, lines, self.crossings)

        length, edge_weights = extent.high - extent.low, 1 / (1 + self.crossings / PATIENCE)
        # An entry that each reset scatters further than an episode can carry it is not the agent's doing.
        within_reach = length <= 2 * self.context.success.longest * extent.largest_move
        travelled = moved & layout.is_real()[: layout.obs_width] & within_reach
        self.centre = extent.low + length * edge_weights[0] / edge_weights.sum(0)
        self.weights, self._copies = travelled * edge_weights.sum(0) / step**2, DeviceCopies()
        moves_across = (length - self.starts.spread()).clip(0) / step * np.sqrt(extent.moves / history.moments.count)
        self.span = float((travelled * moves_across * np.sqrt(edge_weights.max(0))).max())
