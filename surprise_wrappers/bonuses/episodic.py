"""What the bonuses that remember each env's episode have in common."""

from typing import Any

import numpy as np

from surprise_wrappers.bonuses.network_bonus import NetworkBonus
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.arrays import Array


class EpisodicBonus(NetworkBonus):
    """The product of a part that depends on the episode so far and one that does not.

    A replay buffer keeps the first, and works out the second again. Its episodes begin to count at the first fit.
    """

    rescored, episodic = False, True
    episodes: Any  # the memory, which has ``add(batch, what)`` and ``clear(ended)``
    _step: tuple[Array, Any] | None = None  # what ``within_episode`` gave for the one under way

    def within_episode(self, batch: Transitions) -> tuple[Array, Any]:
        """The first part, and what the memory is to be given. Without ``env_indices``, the memory is empty."""
        raise NotImplementedError

    def lifelong(self, batch: Transitions) -> Array:
        return 1.0

    def score(self, batch: Transitions) -> Array:
        values, memory = self.within_episode(batch)
        if batch.env_indices is not None:
            self._step = values, memory
        return values * self.lifelong(batch)

    def keep(self, values: np.ndarray) -> np.ndarray:
        assert self._step is not None
        return self._step[0]

    def rescore(self, batch: Transitions, kept: np.ndarray) -> np.ndarray:
        return kept * self.lifelong(batch)

    def follow(self, batch: Transitions) -> None:
        step, self._step = self._step, None
        if step is not None:
            self.episodes.add(batch, step[1])

    def reset(self, ended: Array) -> None:
        self.episodes.clear(ended)
