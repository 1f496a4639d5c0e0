"""Achiam and Sastry 2017 (arXiv:1703.01732), equation 8."""

from surprise_wrappers.bonuses.model_bonus import ModelBonus
from surprise_wrappers.models.formula import Formula


class LearningProgress(ModelBonus):
    """log P_t(s'|s, a) - log P_{t-k}(s'|s, a). Before the k-th fit, the latter has the initial weights."""

    def __init__(self, lag: int = 1) -> None:
        self.lag = lag

    def measure(self) -> Formula:
        return self.context.model.measure("progress", self.lag)
