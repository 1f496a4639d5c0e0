"""Pays an episode's first visit to a cell, the more the rarer the cell is."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.bonuses.cells import Cells, key_of
from surprise_wrappers.bonuses.episode_visits import EpisodeVisits, is_new
from surprise_wrappers.bonuses.predictability import RARE
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.support.arrays import Array, DeviceCopies, beside, to_host
from surprise_wrappers.support.compiled import compiled_in_place, elementwise, ready
from surprise_wrappers.support.state import checked, require

TABLE_BITS = 18  # the lifelong counts are hashed into a table of this many bits
PRIOR_VISITS = 5.0  # so that the very first visit to a cell does not outweigh the next few
POWER = 0.75  # at 1, a task with a new layout in each episode is learned slowly, and at 0.5 a long maze is
RARE_MOVE = 8.0  # what a nat of a move's rarity adds, so that pushing an object counts for more than walking


@elementwise
def _place(key: Any) -> Any:
    return (key >> (64 - TABLE_BITS)) & (2**TABLE_BITS - 1)


@elementwise
def _novelty(rarity: Any, visits: Any) -> Any:
    return (1 + RARE_MOVE * rarity) / (1 + visits / PRIOR_VISITS) ** POWER


@compiled_in_place
def _novelties(
    rows: np.ndarray,
    envs: np.ndarray,
    middle: np.ndarray,
    cells_per_unit: np.ndarray,
    factors: np.ndarray,
    rarities: np.ndarray,
    keys: np.ndarray,
    first: np.ndarray,
    out: np.ndarray,
    visits: np.ndarray,
    lists: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Without ``envs``, every visit is a first one."""
    for row in range(len(rows)):
        keys[row] = key = key_of(rows[row], middle, cells_per_unit, factors)
        first[row] = len(envs) == 0 or is_new(lists[envs[row], : lengths[envs[row]]], key)
        out[row] = 0
        if first[row]:
            rarity, change = np.float32(0), rows[row, -len(middle) :]
            for i in range(len(middle)):
                rarity = max(rarity, rarities[i] * np.float32(change[i] != 0))
            out[row] = _novelty(rarity, visits[_place(key)])


@compiled_in_place
def _count(visits: np.ndarray, keys: np.ndarray, first: np.ndarray) -> None:
    for row in range(len(keys)):
        visits[_place(keys[row])] += first[row]


class Novelty(ArrayBonus):
    """On an episode's first visit to the cell of s': (1 + 8 * rarity) / (1 + the episodes that were there / 5) ** 0.75.

    The rarity is log(0.1 / the share of steps in which it moves) for the moving entry that moves least often, or 0.
    With ``use_model``, the dynamics model says which entries to leave out of the cells where there would be too many.
    """

    saved = "cells", "episodes", "rarities", "active"
    smallest_deviation = 1e-6  # the values keep falling as the counts grow

    def __init__(self, use_model: bool = True) -> None:
        self.uses_model = use_model

    def setup(self) -> None:
        self.cells, self.episodes = Cells(self.context.layout.obs_width), EpisodeVisits(self.context.num_envs)
        self.visits: Array = np.zeros(2**TABLE_BITS, np.int64)  # it goes to wherever the steps are
        self.rarities, self._copies = np.zeros(self.context.layout.obs_width, np.float32), DeviceCopies()
        self.active = False
        # The step under way, its keys, which are first visits, and a call that counts them. An unscored step has none.
        self._scored: Any = None
        self._count: Any = None

    def score(self, batch: Transitions) -> Array:
        if isinstance(batch.rows, np.ndarray):
            self.scorer(batch, out := np.empty(len(batch), np.float32))()
            return out
        keys, envs = self.cells.keys(batch), batch.env_indices
        moved = batch.rows[:, batch.layout.change_start :] != 0
        rarity = (moved * self._copies(self.rarities, keys.device)).amax(1)
        if envs is None:
            return _novelty(rarity, beside(self.visits, keys)[_place(keys)])
        first, self.visits = self.episodes.count(envs, keys) == 0, beside(self.visits, keys)
        first, places = first if batch.valid is None else first & batch.valid, _place(keys)
        self._scored = batch, keys, first, partial(self.visits.index_add_, 0, places, first.long())
        return first * _novelty(rarity, self.visits[places])

    def scorer(self, batch: Transitions, out: np.ndarray) -> Callable[[], Any]:
        cells, episodes, keys, first = self.cells, self.episodes, np.empty(len(out), np.int64), np.empty(len(out), bool)
        envs = np.zeros(0, np.int64) if batch.env_indices is None else batch.env_indices
        grid = cells.middle, cells.cells_per_unit, cells.factors, self.rarities
        episodes.move_beside(keys)
        self.visits, prepare = to_host(self.visits), ready if batch.refilled else lambda call: call
        lists = novelties = scored = None

        def score() -> None:
            nonlocal lists, novelties, scored
            if lists is not episodes.lists:  # they have grown
                lists, step = episodes.lists, (batch.rows, envs, *grid, keys, first, out)
                novelties = prepare(partial(_novelties, *step, self.visits, lists, episodes.lengths))
                scored = batch, keys, first, prepare(partial(_count, self.visits, keys, first))
            novelties()  # type: ignore[misc]
            self._scored = scored

        return score

    def rescore(self, batch: Transitions, kept: np.ndarray) -> np.ndarray:
        return (kept > 0) * self.score(batch)

    def follow(self, batch: Transitions) -> None:
        scored, self._scored, self._count = self._scored, None, None
        if scored and scored[0] is batch:
            _, keys, first, self._count = scored
            self.episodes.add(batch.env_indices, keys, first)

    def learn(self, batch: Transitions) -> None:
        if self._count:
            self._count()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scored": None, "_count": None}

    def reset(self, ended: Array) -> None:
        self.episodes.clear(ended)

    def fit(self, history: History) -> None:
        model = self.context.model
        if self.cells.update(history, model if self.uses_model and model.ready else None):
            # The memory does not know episodes, so each entry into a cell stands for one.
            places = np.concatenate([_place(self.cells.entered(batch)) for batch in history.stored()])
            self.visits = np.bincount(places, minlength=2**TABLE_BITS).astype(np.int64, copy=False)
        move_rates = (self.cells.extent.moves + 1) / (history.moments.count + 1)
        self.rarities = (np.log(RARE / move_rates).clip(0) * (self.cells.cells_per_unit > 0)).astype(np.float32)
        self.active, self._copies = True, DeviceCopies()
        self.episodes.tighten()

    def figures(self) -> dict[str, float]:
        counted = int(np.count_nonzero(self.cells.cells_per_unit))
        return {"distinct_cells": self.cells.distinct, "entries": counted} if self.active else {}

    def unused_options(self) -> set[str]:
        return set()

    def state_dict(self) -> dict[str, Any]:
        places = np.flatnonzero(visits := to_host(self.visits))
        return super().state_dict() | {"places": places.astype(np.int32), "visits": visits[places]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        places, visits = (checked(name, state[name], self.visits[:0]) for name in ("places", "visits"))
        require(places.shape == visits.shape and (places >= 0).all() and (visits > 0).all(), "its visits are negative")
        self.visits[places] = visits
