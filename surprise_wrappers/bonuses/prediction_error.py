"""Achiam and Sastry 2017 (arXiv:1703.01732), equation 12: a baseline."""

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.arrays import Array


class PredictionError(ArrayBonus):
    """The Euclidean distance from s' to the model's mean, not squared."""

    uses_model = rescored = True

    def score(self, batch: Transitions) -> Array:
        return self.context.model.prediction_error(batch)
