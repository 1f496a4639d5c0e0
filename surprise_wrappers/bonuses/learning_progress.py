"""Achiam and Sastry 2017 (arXiv:1703.01732), equation 8."""

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.arrays import Array


class LearningProgress(ArrayBonus):
    """log P_t(s'|s, a) - log P_{t-k}(s'|s, a). Before the k-th fit, the latter has the initial weights."""

    uses_model = rescored = True

    def __init__(self, lag: int = 1) -> None:
        self.lag = lag

    def score(self, batch: Transitions) -> Array:
        return self.context.model.progress(batch, self.lag)
