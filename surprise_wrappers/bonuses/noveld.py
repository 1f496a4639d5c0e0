"""Zhang et al. 2021, NovelD: a simple yet effective exploration criterion (NeurIPS): a baseline."""

import torch

from surprise_wrappers.bonuses.episode_counts import CountingBonus
from surprise_wrappers.bonuses.rnd import OUTPUTS, RND
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.arrays import Array

ALPHA = 0.5


class NovelD(CountingBonus, RND):
    """On an episode's first visit to s': max(n(s') - 0.5 n(s), 0), where n is the length of RND's error."""

    def within_episode(self, batch: Transitions) -> tuple[Array, Array]:
        visits, keys = self.episodes.earlier_visits(batch)
        return visits == 0, keys

    def lifelong(self, batch: Transitions) -> Array:
        before, after = self.at_once(self._error_before, batch), self.at_once(self.error_after, batch)
        return (after**0.5 - ALPHA * before**0.5).clip(min=0) * OUTPUTS**0.5

    def _error_before(self, batch: Transitions) -> Array:
        return self.error(self.features.obs(batch))

    def loss(self, batch: Transitions) -> torch.Tensor:
        return self.error_after(batch)
