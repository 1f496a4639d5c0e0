"""Achiam and Sastry 2017 (arXiv:1703.01732), equation 5."""

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.arrays import Array


class Surprisal(ArrayBonus):
    """-log P_t(s'|s, a)."""

    uses_model = rescored = True

    def score(self, batch: Transitions) -> Array:
        return self.context.model.surprisal(batch)
