"""Achiam and Sastry 2017 (arXiv:1703.01732), equation 5."""

from surprise_wrappers.bonuses.model_bonus import ModelBonus
from surprise_wrappers.models.formula import Formula


class Surprisal(ModelBonus):
    """-log P_t(s'|s, a)."""

    def measure(self) -> Formula:
        return self.context.model.measure("surprisal")
