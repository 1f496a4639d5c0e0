"""Burda, Edwards, Storkey and Klimov 2018, random network distillation (arXiv:1810.12894): a baseline."""

from surprise_wrappers.bonuses.base import OwnNetworks
from surprise_wrappers.dynamics.arrays import Array
from surprise_wrappers.dynamics.form import Layers, Widths
from surprise_wrappers.dynamics.parts import Parts

FEATURES = 64


class RND(OwnNetworks):
    """The squared error of one network in predicting what a fixed, random one makes of s'."""

    def ends(self, widths: Widths) -> list[tuple[int, int]]:
        return [(widths.obs, FEATURES)] * 2

    def value(self, parts: Parts, layers: Layers, rows: Array) -> Array:
        (predictor, target), next_obs = parts.networks(layers), parts.next_obs(rows)
        error = parts.network(predictor, next_obs) - parts.ops.constant(parts.network(target, next_obs))
        return parts.mean_square(error, FEATURES)
