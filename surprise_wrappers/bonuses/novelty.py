"""Pays an episode's first visit to a cell, the more the rarer the cell is."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.bonuses.cells import Cells, key_of
from surprise_wrappers.bonuses.episode_visits import EpisodeVisits, is_new
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.support.arrays import Array, DeviceCopies
from surprise_wrappers.support.compiled import compiled_in_place, elementwise
from surprise_wrappers.support.state import checked, require

TABLE_BITS = 18  # the lifelong counts are hashed into a table of this many bits
RECENT = 4096
ALL_DISTINCT = 0.97  # with this share of the recent steps in cells of their own, visits tell nothing


@elementwise
def _place(key: Any) -> Any:
    return (key >> (64 - TABLE_BITS)) & (2**TABLE_BITS - 1)


@elementwise
def _novelty(first: Any, visits: Any) -> Any:
    return first / (visits + 1.0) ** 0.5


@compiled_in_place
def _novelties(
    rows: np.ndarray,
    envs: np.ndarray,
    middle: np.ndarray,
    cells_per_unit: np.ndarray,
    factors: np.ndarray,
    visits: np.ndarray,
    keys: np.ndarray,
    out: np.ndarray,
    lists: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Without ``envs``, every visit is a first one."""
    for row in range(len(rows)):
        keys[row] = key = key_of(rows[row], middle, cells_per_unit, factors)
        first = len(envs) == 0 or is_new(lists[envs[row], : lengths[envs[row]]], key)
        out[row] = _novelty(first, visits[_place(key)])


class Novelty(ArrayBonus):
    """[the episode's first visit to the cell of s'] / sqrt(1 + the visits to that cell up to the last fit)."""

    saved = "cells", "episodes", "recent_keys", "distinct", "active"

    def setup(self) -> None:
        self.cells, self.episodes = Cells(self.context.layout.obs_width), EpisodeVisits(self.context.num_envs)
        self.visits, self._copies = np.zeros(2**TABLE_BITS, np.int64), DeviceCopies()
        self.recent_keys = np.zeros(0, np.int64)  # (up to RECENT,)
        self._scored: Any = None  # the step under way and its keys, which `follow` needs too
        self.distinct, self.active = 0.0, False  # the share of those keys that differ

    def score(self, batch: Transitions) -> Array:
        if isinstance(batch.rows, np.ndarray):
            self.scorer(batch, out := np.empty(len(batch), np.float32))()
            return out
        keys, envs = self.cells.keys(batch), batch.env_indices
        first = 1 if envs is None else self.episodes.are_new(envs, keys)
        return _novelty(first, self._copies(self.visits, keys.device)[_place(keys)])

    def scorer(self, batch: Transitions, out: np.ndarray) -> Callable[[], Any]:
        cells, episodes, keys = self.cells, self.episodes, np.empty(len(out), np.int64)
        envs = np.zeros(0, np.int64) if batch.env_indices is None else batch.env_indices
        grid = cells.middle, cells.cells_per_unit, cells.factors
        novelties = partial(_novelties, batch.rows, envs, *grid, self.visits, keys, out)
        episodes.move_beside(keys)
        scored = batch, keys

        def score() -> None:
            novelties(episodes.lists, episodes.lengths)
            self._scored = scored

        return score

    def follow(self, batch: Transitions) -> None:
        scored, self._scored = self._scored, None
        if self.active:
            self.episodes.add(batch.env_indices, scored[1] if scored and scored[0] is batch else self.cells.keys(batch))

    def reset(self, ended: Array) -> None:
        self.episodes.clear(ended)

    def fit(self, history: History) -> None:
        if redrawn := self.cells.update(history):
            self.visits[:], self.recent_keys = 0, self.recent_keys[:0]
        for batch in history.stored() if redrawn else [history.recent]:
            keys = self.cells.keys(batch)
            np.add.at(self.visits, _place(keys), 1)
            self.recent_keys = np.concatenate([self.recent_keys, keys[-RECENT:]])[-RECENT:]
        self.distinct = float(1 + np.count_nonzero(np.diff(np.sort(self.recent_keys)))) / len(self.recent_keys)
        self.active, self._copies = self.distinct < ALL_DISTINCT, DeviceCopies()
        self.episodes.tighten()

    def figures(self) -> dict[str, float]:
        return {"distinct_cells": self.distinct} if self.distinct else {}

    def state_dict(self) -> dict[str, Any]:
        places = np.flatnonzero(self.visits)
        return super().state_dict() | {"places": places.astype(np.int32), "visits": self.visits[places]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        places, visits = (checked(name, state[name], self.visits[:0]) for name in ("places", "visits"))
        require(places.shape == visits.shape and (places >= 0).all() and (visits > 0).all(), "its visits are negative")
        self.visits[places] = visits
