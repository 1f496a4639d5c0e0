"""Tells a real reward from the small ones that tasks are full of: alive bonuses, noise, costs, crumbs."""

import numpy as np

from surprise_wrappers.models.units import HUGE
from surprise_wrappers.support.state import Stateful

SAMPLE = 4096  # of the latest ordinary rewards
NOISE_WIDTH = 6.0  # in median absolute deviations, which is four standard deviations of normal noise
REAL_SHARE = 0.3  # of the best gain so far, or of 1
COMMON = 0.02  # a cost that is saved on this share of ordinary steps is no goal


class RewardJudge(Stateful):
    """A step succeeds if its reward is well above the ordinary ones, or if it ends a steady cost early.

    Ordinary rewards are those of steps that did not succeed, so that a goal stays one when most steps reach it.
    """

    saved = "ordinary", "least_cost", "best_gain"

    def __init__(self) -> None:
        self.ordinary = np.zeros(0)  # (up to SAMPLE,)
        self.least_cost = -HUGE  # the highest reward up to 0 that has been common
        self.best_gain = 0.0  # above the ordinary rewards

    @property
    def steady_cost(self) -> float:
        """What most ordinary steps cost, if they all cost the same, and otherwise 0."""
        usual = float(np.median(self.ordinary)) if len(self.ordinary) else 0.0
        return -usual if usual < 0 and np.mean(self.ordinary == usual) > 0.5 else 0.0

    def _levels(self) -> tuple[float, float, float]:
        """The usual reward, its noise, and the most that an ordinary step pays."""
        usual = float(np.median(self.ordinary))
        noise = NOISE_WIDTH * float(np.median(np.abs(self.ordinary - usual)))
        return usual, noise, max(usual + noise, self.least_cost)

    def judge(self, rewards: np.ndarray, opening: np.ndarray, ended_early: np.ndarray) -> np.ndarray:
        """Which of these steps succeeded. ``opening`` marks those that began an episode and did not end it."""
        rewards = ordinary = rewards.clip(-HUGE, HUGE)
        if len(self.ordinary):
            bar = self._levels()[2] + REAL_SHARE * max(self.best_gain, 1)
            # Nothing has been earned by the first step, so if that clears the bar, the whole reward has moved.
            if opening.any() and np.mean(rewards[opening] >= bar) > 0.5:
                self.ordinary, self.best_gain = self.ordinary[:0], 0.0
            else:
                ordinary = rewards[rewards < bar]
        if len(ordinary) > SAMPLE:
            ordinary = ordinary[np.linspace(0, len(ordinary) - 1, SAMPLE).astype(int)]
        self.ordinary = np.concatenate([self.ordinary, ordinary])[-SAMPLE:]
        self.least_cost = max(self.least_cost, min(float(np.quantile(self.ordinary, 1 - COMMON, method="lower")), 0))

        usual, noise, ceiling = self._levels()
        gains = rewards - ceiling
        if noise < -usual / 2:  # an end that has no penalty saves the cost of the steps after it
            gains = np.where(ended_early & (rewards >= usual - noise), np.maximum(gains, -usual), gains)
        self.best_gain = max(self.best_gain, float(gains.max()))
        return gains >= REAL_SHARE * max(self.best_gain, 1)
