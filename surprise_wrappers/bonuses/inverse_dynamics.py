"""Codes of observations that are trained to tell the action, and so leave out what the agent cannot change."""

import torch

from surprise_wrappers.bonuses.network_bonus import NetworkBonus
from surprise_wrappers.bonuses.networks import Networks, mean_squared_error, side_by_side
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.features import Features
from surprise_wrappers.support.arrays import Array

CODE = 32
FORWARD_SHARE = 0.2  # of the loss, where there is a forward model too


class InverseDynamics(NetworkBonus):
    """It has the networks ``encoder`` and ``inverse``, and ``forward`` if it ``predicts`` the next code."""

    predicts = False

    def setup(self) -> None:
        self.features = Features(self.context.layout)
        obs, action = self.features.obs_width, self.features.action_width
        forward = {"forward": (CODE + action, CODE)} if self.predicts else {}
        self.networks = Networks(self.context, (), encoder=(obs, CODE), **forward, inverse=(2 * CODE, action))

    def codes(self, batch: Transitions) -> tuple[Array, Array]:
        """Of s and of s'."""
        both = self.at_once(self._both_codes, batch, 2 * CODE)
        return both[:, :CODE], both[:, CODE:]

    def _both_codes(self, batch: Transitions) -> Array:
        encoder = self.networks.encoder
        return side_by_side(encoder(self.features.obs(batch)), encoder(self.features.next_obs(batch)))

    def forward_error(self, batch: Transitions, before: Array, after: Array) -> Array:
        return mean_squared_error(self.networks.forward(side_by_side(before, self.features.actions(batch))), after)

    def inverse_loss(self, batch: Transitions, before: torch.Tensor, after: torch.Tensor) -> torch.Tensor:
        """The squared error of the action's real entries, and the cross-entropy of its classes."""
        actions, counts = self.features.actions(batch), sorted(batch.layout.action_classes)
        sizes, guesses = [actions.shape[1] - sum(counts), *counts], self.networks.inverse(side_by_side(before, after))
        (guess, real), *classes = zip(guesses.split(sizes, 1), actions.split(sizes, 1), strict=True)
        return (guess - real).square().sum(1) - sum((logits.log_softmax(1) * hot).sum(1) for logits, hot in classes)

    def loss(self, batch: Transitions) -> torch.Tensor:
        return self.inverse_loss(batch, *self.codes(batch))
