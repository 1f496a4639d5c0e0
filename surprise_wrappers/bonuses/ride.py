"""Raileanu and Rocktäschel 2020, rewarding impact-driven exploration (arXiv:2002.12292): a baseline."""

import torch

from surprise_wrappers.bonuses.episode_counts import CountingBonus
from surprise_wrappers.bonuses.inverse_dynamics import FORWARD_SHARE, InverseDynamics
from surprise_wrappers.bonuses.networks import squared_distance
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.arrays import Array


class RIDE(CountingBonus, InverseDynamics):
    """The distance between the codes of s and s', over the root of the episode's visits to s'.

    Both the forward and the inverse model shape the code.
    """

    predicts = True

    def within_episode(self, batch: Transitions) -> tuple[Array, Array]:
        visits, keys = self.episodes.earlier_visits(batch)
        return (visits + 1) ** -0.5, keys

    def lifelong(self, batch: Transitions) -> Array:
        return squared_distance(*self.codes(batch)) ** 0.5

    def loss(self, batch: Transitions) -> torch.Tensor:
        codes = self.codes(batch)
        return FORWARD_SHARE * self.forward_error(batch, *codes) + (1 - FORWARD_SHARE) * self.inverse_loss(
            batch, *codes
        )
