"""The default bonus's state, and how each fit sets its three shares and its weight."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from surprise_wrappers.bonuses.auto import steps
from surprise_wrappers.bonuses.auto.extent import Extent
from surprise_wrappers.bonuses.surprisal import Surprisal
from surprise_wrappers.compiled import bind
from surprise_wrappers.config import Settings
from surprise_wrappers.dynamics.units import Moments
from surprise_wrappers.scaling import Scale
from surprise_wrappers.transitions import Layout, Transitions

WIDE = 200.0  # the reach, in steps, at which the frontier gets half the say
SURPRISAL_SHARE = 0.5  # beside novelty's 1
ALL_DISTINCT = 0.97  # with this share of recent steps in cells of their own, visits tell nothing
REWARD_FACTOR = 10.0  # on the mean size of a reward, since a critic's errors grow with the sum of many
HALF_LIFE, LAST_SUCCESS = 10, 100


class Auto(Surprisal):
    """The core pays the surprisal with ``surprisal_weight``, and ``pay`` adds the other two parts."""

    def __init__(self, settings: Settings, layout: Layout, dtype: np.dtype, num_envs: int) -> None:
        self._settings, self._example = settings, np.empty((0, layout.width), dtype)
        self.extent = Extent(layout)
        self.plan = np.zeros((5, layout.obs_width))
        self.plan[steps.HASH_FACTOR] = np.random.default_rng(0).integers(1, 2**24, layout.obs_width)
        self.tables = np.zeros((2, 2**steps.CELL_BITS), np.uint32)
        self.episodes = np.zeros((num_envs, 5))
        self.episodes[:, steps.NAME] = np.arange(1, num_envs + 1)
        self.tally = np.zeros(steps.FIRST_RETURNS + steps.FIRST_EPISODES)
        self.recent = np.zeros((steps.RECENT, 2), np.float32)  # novelty and cell
        self.scales = np.zeros((2, 4))
        self.weights = np.array([settings.eta, 0.0])  # of the whole, and of the surprisal
        self._outcomes = np.zeros((2, num_envs))
        self._bind()

    def _bind(self) -> None:
        state, later = (self.plan, self.tables, self.episodes), (self._example, np.empty(0, np.int64))
        self.pay = bind(steps.pay, *state, self.scales, later=(*later, np.empty(0, np.float32)), layout="C")
        task = self._outcomes, self._settings.extrinsic_weight
        self._follow = bind(steps.follow, *state, self.tally, self.recent, *task, later=(*later, True), layout="C")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("pay", "_follow")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._bind()

    @property
    def weight(self) -> float:
        return float(self.weights[0])

    @property
    def surprisal_weight(self) -> float:
        return float(self.weights[1])

    @property
    def spent(self) -> bool:
        """Whether the task's reward has taken over for good."""
        return self._faded() and not self.weight

    def _faded(self) -> bool:
        return "fade" not in self._settings.without and bool(self.tally[steps.SUCCESSES] >= LAST_SUCCESS)

    def start_episodes(self, envs: Iterable[int]) -> None:
        for env in envs:
            steps.start_episode(self.episodes, env)

    def follow(self, batch: Transitions, learn: bool) -> None:
        """Without ``learn``, only note where each episode has been."""
        outcomes, count = self._outcomes, len(batch.rows)
        if count == 1:  # several times quicker than a slice
            outcomes[0, 0], outcomes[1, 0] = batch.rewards[0], batch.dones[0]
        else:
            outcomes[0, :count], outcomes[1, :count] = batch.rewards, batch.dones
        self._follow(batch.rows, batch.env_indices, learn)

    def remember(self, fresh: np.ndarray, moments: Moments, memory: Iterable[np.ndarray]) -> None:
        """Count the new rows' visits, or draw the cells anew and count all of ``memory``, which includes them."""
        doubled = int(moments.count).bit_length() > int(moments.count - len(fresh)).bit_length()
        if self.extent.add(fresh, moments) or doubled:
            self.plan[[steps.CELL_MIDDLE, steps.CELLS_A_UNIT]] = self.extent.cells(moments)
            self.tables[steps.VISITS] = 0
        else:
            memory = [fresh]
        for rows in memory:
            steps.count_visits(self.plan, self.tables, rows)
        if moments.count == len(fresh):  # there were no cells to be new in
            self.tally[steps.STEPS] = 0

    def _weight(self) -> float:
        tally, without, weight = self.tally, self._settings.without, self._settings.eta
        if "reward_scale" not in without:
            # A reward that changes on most steps guides the agent by itself, and a large bonus would only delay it.
            flat = 2 * tally[steps.REWARD_CHANGES] <= tally[steps.REWARDS]
            usual = flat * tally[steps.REWARD_SIZES] / max(tally[steps.REWARDS], 1)
            weight *= max(REWARD_FACTOR * usual, min(tally[steps.BEST_REWARD] or 1, 1))
        if "fade" not in without:
            weight *= 0 if self._faded() else 0.5 ** (tally[steps.SUCCESSES] / HALF_LIFE)
        return float(weight)

    def update(self, sample: np.ndarray, moments: Moments) -> None:
        """Set the shares and the weight, and the frontier's scale on a sample of the newest rows."""
        without, clip = self._settings.without, self._settings.clip
        centre, pull, reach = self.extent.frontier(moments, self.tally[steps.LONGEST])
        self.plan[[steps.FRONTIER_CENTRE, steps.FRONTIER_WEIGHT]] = centre, pull
        novelty, cells = self.recent[: int(self.tally[steps.STEPS])].T
        near = 1.0 if "frontier" in without else 1 / (1 + (min(reach, 1e9) / WIDE) ** 4)
        shares = [
            near * SURPRISAL_SHARE * ("surprisal" not in without),
            near * ("novelty" not in without and len(np.unique(cells)) < ALL_DISTINCT * len(cells)),
            1 - near,
        ]
        weight = self._weight()
        self.tally[[steps.REWARD_SIZES, steps.REWARD_CHANGES, steps.REWARDS]] = 0
        surprisal, *others = (weight * share / (math.hypot(*shares) or 1) for share in shares)
        self.weights[:], self.scales[:] = (weight, surprisal), 0
        for row, share, raw in zip(self.scales, others, [novelty, steps.frontiers(self.plan, sample)], strict=True):
            if share:
                low, high, middle, deviation = Scale.fit(raw, clip)
                row[:] = low, high, middle, share / deviation

    def _saved(self) -> dict[str, np.ndarray]:
        names = "plan", "tally", "recent", "scales", "weights"
        return {"auto_extent": self.extent.stats} | {f"auto_{name}": getattr(self, name) for name in names}

    def arrays(self) -> dict[str, np.ndarray]:
        """Of the tables, only the cells that have been visited and the marks of episodes under way."""
        visits, visitors = self.tables
        places = np.flatnonzero([visits > 0, np.isin(visitors, self.episodes[:, steps.NAME])])
        tables = np.array([places, self.tables.take(places)], np.uint32)
        return self._saved() | {"auto_tables": tables, "auto_episodes": self.episodes}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, array in self._saved().items():
            array[:] = arrays[name]
        self.tables.put(*arrays["auto_tables"])
        if len(arrays["auto_episodes"]) == len(self.episodes):
            self.episodes[:] = arrays["auto_episodes"]
        else:
            self.tables[steps.VISITOR] = 0
