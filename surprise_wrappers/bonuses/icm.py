"""Pathak, Agrawal, Efros and Darrell 2017, the intrinsic curiosity module (arXiv:1705.05363): a baseline."""

import torch

from surprise_wrappers.bonuses.inverse_dynamics import FORWARD_SHARE, InverseDynamics
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.arrays import Array


class ICM(InverseDynamics):
    """The squared error in predicting a code of s'. Only telling the action from s and s' shapes that code."""

    predicts = True

    def score(self, batch: Transitions) -> Array:
        return self.forward_error(batch, *self.codes(batch))

    def loss(self, batch: Transitions) -> torch.Tensor:
        before, after = self.codes(batch)
        inverse = self.inverse_loss(batch, before, after)
        return (
            FORWARD_SHARE * self.forward_error(batch, before.detach(), after.detach()) + (1 - FORWARD_SHARE) * inverse
        )
