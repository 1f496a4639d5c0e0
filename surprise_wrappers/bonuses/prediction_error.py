"""Achiam and Sastry 2017 (arXiv:1703.01732), equation 12: a baseline."""

import numpy as np

from surprise_wrappers.dynamics.model import DynamicsModel
from surprise_wrappers.transitions import Transitions


class PredictionError:
    """The Euclidean distance from s' to the model's mean, not squared."""

    lag = 0
    centred = True

    def __call__(self, batch: Transitions, model: DynamicsModel) -> np.ndarray:
        return model.prediction_errors(batch)[0]
