"""Achiam and Sastry 2017 (arXiv:1703.01732), equation 12: a baseline."""

from surprise_wrappers.bonuses.model_bonus import ModelBonus
from surprise_wrappers.models.formula import Formula


class PredictionError(ModelBonus):
    """The Euclidean distance from s' to the model's mean, not squared."""

    def measure(self) -> Formula:
        return self.context.model.measure("distance")
