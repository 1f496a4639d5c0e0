"""Tells a real reward from the small ones that tasks are full of: alive bonuses, noise, costs, crumbs."""

import numpy as np

from surprise_wrappers.models.units import HUGE
from surprise_wrappers.support.state import Stateful

SAMPLE = 4096  # of the latest ordinary rewards
NOISE_WIDTH = 6.0  # in median absolute deviations, which is four standard deviations of normal noise
REAL_SHARE = 0.3  # of the best gain so far, or of 1
COMMON = 0.02  # a cost that is saved on this share of ordinary steps is no goal


class RewardJudge(Stateful):
    """A step succeeds if it pays well above the ordinary ones, ends a steady cost early, or outlasts a steady pay.

    Ordinary rewards are those of steps that did not succeed, so that a goal stays one when most steps reach it.
    """

    saved = "ordinary", "usual", "noise", "least_cost", "steady_cost", "best_gain"

    def __init__(self) -> None:
        self.ordinary = np.zeros(0)  # (up to SAMPLE,), oldest first
        self.usual = self.noise = 0.0  # their median, and how far from it they may lie
        self.least_cost = -HUGE  # the highest reward up to 0 that has been common among them
        self.steady_cost = 0.0  # what most of them cost, if those are all the same
        self.best_gain = 0.0  # above the ordinary rewards

    @property
    def _ceiling(self) -> float:
        return max(self.usual + self.noise, self.least_cost)

    def _measure(self) -> None:
        ranked, middle = np.sort(self.ordinary), (len(self.ordinary) - 1) // 2
        self.usual = float(ranked[middle])
        distances = np.sort(np.abs(ranked - self.usual))
        self.noise = NOISE_WIDTH * float(distances[len(ranked) // 2])
        self.steady_cost = 0.0 if self.noise else max(-self.usual, 0.0)
        self.least_cost = max(self.least_cost, min(float(ranked[int((1 - COMMON) * (len(ranked) - 1))]), 0))

    def judge(
        self, rewards: np.ndarray, opening: np.ndarray, ended_early: np.ndarray, survived: np.ndarray
    ) -> np.ndarray:
        """Which of these steps succeeded. ``opening`` marks those that began an episode and did not end it."""
        rewards = ordinary = rewards.clip(-HUGE, HUGE)
        if len(self.ordinary):
            bar = self._ceiling + REAL_SHARE * max(self.best_gain, 1)
            # Nothing has been earned by the first step, so if that clears the bar, the whole reward has moved.
            if opening.any() and np.mean(rewards[opening] >= bar) > 0.5:
                self.ordinary, self.best_gain = self.ordinary[:0], 0.0
            else:
                ordinary = rewards[rewards < bar]
        if len(ordinary) > 2 * SAMPLE:  # from all of a long interval
            ordinary = ordinary[np.arange(SAMPLE) * len(ordinary) // SAMPLE]
        self.ordinary = np.concatenate([self.ordinary, ordinary])[-SAMPLE:]
        self._measure()

        gains = rewards - self._ceiling
        if self.noise < -self.usual / 2:  # an end that has no penalty saves the cost of the steps after it
            gains = np.where(ended_early & (rewards >= self.usual - self.noise), np.maximum(gains, -self.usual), gains)
        elif self.noise < self.usual / 2:
            gains = np.where(survived, np.maximum(gains, self.usual), gains)
        self.best_gain = max(self.best_gain, float(gains.max()))
        return gains >= REAL_SHARE * max(self.best_gain, 1)
