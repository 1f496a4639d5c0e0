"""Pathak, Agrawal, Efros and Darrell 2017, the intrinsic curiosity module (arXiv:1705.05363): a baseline."""

import torch

from surprise_wrappers.bonuses.network_bonus import NetworkBonus
from surprise_wrappers.bonuses.networks import Networks, mean_squared_error, side_by_side
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.features import Features
from surprise_wrappers.support.arrays import Array

CODE = 32
FORWARD_SHARE = 0.2  # of the loss


class ICM(NetworkBonus):
    """The squared error in predicting a code of s'. Only telling the action from s and s' shapes that code."""

    def setup(self) -> None:
        self.features = Features(self.context.layout)
        obs, action = self.features.obs_width, self.features.action_width
        self.networks = Networks(
            self.context, encoder=(obs, CODE), forward=(CODE + action, CODE), inverse=(2 * CODE, action)
        )

    def _encoded(self, batch: Transitions) -> tuple[Array, Array, Array]:
        features, encoder = self.features, self.networks.encoder
        return encoder(features.obs(batch)), features.actions(batch), encoder(features.next_obs(batch))

    def _error(self, before: Array, actions: Array, after: Array) -> Array:
        return mean_squared_error(self.networks.forward(side_by_side(before, actions)), after)

    def score(self, batch: Transitions) -> Array:
        return self._error(*self._encoded(batch))

    def loss(self, batch: Transitions) -> torch.Tensor:
        (before, actions, after), counts = self._encoded(batch), sorted(batch.layout.action_classes)
        sizes, guesses = [actions.shape[1] - sum(counts), *counts], self.networks.inverse(side_by_side(before, after))
        (guess, real), *classes = zip(guesses.split(sizes, 1), actions.split(sizes, 1), strict=True)
        inverse = (guess - real).square().sum(1) - sum((logits.log_softmax(1) * hot).sum(1) for logits, hot in classes)
        return FORWARD_SHARE * self._error(before.detach(), actions, after.detach()) + (1 - FORWARD_SHARE) * inverse
