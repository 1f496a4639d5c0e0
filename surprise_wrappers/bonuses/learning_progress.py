"""Achiam and Sastry 2017 (arXiv:1703.01732), equation 8."""

import numpy as np

from surprise_wrappers.dynamics.model import DynamicsModel
from surprise_wrappers.transitions import Transitions


class LearningProgress:
    """log P_t(s'|s, a) - log P_{t-k}(s'|s, a). Before the k-th fit, the latter has the initial weights."""

    centred = True

    def __init__(self, lag: int = 1) -> None:
        self.lag = lag

    def __call__(self, batch: Transitions, model: DynamicsModel) -> np.ndarray:
        now, before = model.surprisals(batch, lags=(0, self.lag))
        return before - now
