"""Achiam and Sastry 2017 (arXiv:1703.01732), equation 5."""

import numpy as np

from surprise_wrappers.dynamics.model import DynamicsModel
from surprise_wrappers.transitions import Transitions


class Surprisal:
    """-log P_t(s'|s, a)."""

    lag = 0
    centred = True

    def __call__(self, batch: Transitions, model: DynamicsModel) -> np.ndarray:
        return model.surprisals(batch)[0]
