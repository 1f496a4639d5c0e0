"""Achiam and Sastry 2017 (arXiv:1703.01732), equation 8."""

from collections.abc import Sequence

import numpy as np

from surprise_wrappers.dynamics.model import DynamicsModel
from surprise_wrappers.transitions import Transitions


class LearningProgress:
    """log P_t(s'|s, a) - log P_{t-k}(s'|s, a). Until there have been k fits, the latter is the initial model."""

    centred = True

    def __init__(self, lag: int = 1) -> None:
        self.lag = lag

    def __call__(self, batch: Transitions, models: Sequence[DynamicsModel]) -> np.ndarray:
        return models[-1].surprisal(batch) - models[0].surprisal(batch)
