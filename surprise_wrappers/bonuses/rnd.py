"""Burda, Edwards, Storkey and Klimov 2018, random network distillation (arXiv:1810.12894): a baseline."""

from surprise_wrappers.bonuses.network_bonus import NetworkBonus
from surprise_wrappers.bonuses.networks import Networks, mean_squared_error
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.features import Features
from surprise_wrappers.support.arrays import Array

OUTPUTS = 64


class RND(NetworkBonus):
    """The squared error of one network in predicting what a fixed, random one makes of s'."""

    def setup(self) -> None:
        self.features = Features(self.context.layout)
        shape = self.features.obs_width, OUTPUTS
        self.networks = Networks(self.context, predictor=shape, target=shape, fixed=("target",))

    def error(self, obs: Array) -> Array:
        return mean_squared_error(self.networks.predictor(obs), self.networks.target(obs))

    def error_after(self, batch: Transitions) -> Array:
        return self.error(self.features.next_obs(batch))

    score = error_after
