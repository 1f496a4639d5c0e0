"""Badia et al. 2020, Never Give Up (arXiv:2002.06038), its episodic part: a baseline."""

import math
from typing import Any

import numpy as np

from surprise_wrappers.bonuses.episodic import EpisodicBonus
from surprise_wrappers.bonuses.inverse_dynamics import CODE, InverseDynamics
from surprise_wrappers.bonuses.neighbours import EpisodeCodes
from surprise_wrappers.bonuses.networks import squared_distance
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.support.arrays import Array, beside, join, to_host, where

NEIGHBOURS, KERNEL_EPSILON, CLUSTER_DISTANCE, LEAST_COUNT = 10, 1e-4, 0.008, 1e-3


class PseudoCounts(EpisodicBonus, InverseDynamics):
    """1 / (the root of the kernel's sum over the episode's ten codes nearest to that of s' + 0.001).

    The kernel is 0.0001 / (max(d / m - 0.008, 0) + 0.0001) for a squared distance d, whose mean between fits is m.
    """

    saved: tuple[str, ...] = (*InverseDynamics.saved, "episodes", "usual_distance", "totals")

    def setup(self) -> None:
        super().setup()
        self.episodes, self.usual_distance = EpisodeCodes(self.context.num_envs, CODE), 1.0
        self.totals: Array = np.zeros(2)  # since the last fit: the neighbours' squared distances, and their number
        self._distances: Array = None  # of the step under way

    def within_episode(self, batch: Transitions) -> tuple[Array, Array]:
        before, after = self.codes(batch)
        distances = squared_distance(before, after)[:, None]
        if batch.env_indices is not None:  # s is not in the memory yet, and takes the last place if it is nearer
            held = self.episodes.nearest(batch.env_indices, after, NEIGHBOURS)
            distances = self._distances = join([held[:, :-1], distances.clip(max=held[:, -1:])])
        kernel = KERNEL_EPSILON / ((distances / self.usual_distance - CLUSTER_DISTANCE).clip(min=0) + KERNEL_EPSILON)
        return 1 / (kernel.sum(1) ** 0.5 + LEAST_COUNT), before

    def learn(self, batch: Transitions) -> None:
        if (distances := self._distances) is not None:
            met = distances < math.inf if batch.valid is None else (distances < math.inf) & batch.valid[:, None]
            self.totals, self._distances = beside(self.totals, distances), None
            self.totals[0] += where(met, distances, 0).sum()
            self.totals[1] += met.sum()

    def fit(self, history: History) -> None:
        super().fit(history)
        total, count = to_host(self.totals)
        mean = total / count if count else squared_distance(*self.codes(history.latest(1024))).mean()
        self.usual_distance, self.totals = max(float(mean), 1e-12), np.zeros(2)
        self.episodes.tighten()

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"totals": to_host(self.totals)}
