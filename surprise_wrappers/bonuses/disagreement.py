"""Pathak, Gandhi and Gupta 2019, exploration by disagreement (arXiv:1906.04161): a baseline."""

import torch

from surprise_wrappers.bonuses.network_bonus import NetworkBonus
from surprise_wrappers.bonuses.networks import Networks, mean_squared_error
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.features import Features
from surprise_wrappers.support.arrays import Array

MEMBERS = [f"member_{index}" for index in range(5)]


class Disagreement(NetworkBonus):
    """The variance of five models' predictions of s', each fitted to its own four fifths of every minibatch."""

    def setup(self) -> None:
        self.features = features = Features(self.context.layout)
        shape = features.obs_width + features.action_width, features.obs_width
        self.networks = Networks(self.context, (), **dict.fromkeys(MEMBERS, shape))

    def _predictions(self, batch: Transitions) -> list[Array]:
        inputs = self.features.inputs(batch)
        return [getattr(self.networks, member)(inputs) for member in MEMBERS]

    def score(self, batch: Transitions) -> Array:
        first, *others = predictions = self._predictions(batch)
        mean = sum(others, first) / len(MEMBERS)
        first, *others = (mean_squared_error(each, mean) for each in predictions)
        return sum(others, first) / len(MEMBERS)

    def loss(self, batch: Transitions) -> torch.Tensor:
        errors = (torch.stack(self._predictions(batch)) - self.features.next_obs(batch)).square().mean(2)
        members, places = (torch.arange(count, device=errors.device) for count in errors.shape)
        return (errors * (places % len(MEMBERS) != members[:, None])).mean(0)
