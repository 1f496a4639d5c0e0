"""Achiam and Sastry 2017 (arXiv:1703.01732), section 4: a baseline."""

from surprise_wrappers.bonuses.model_bonus import ModelBonus
from surprise_wrappers.models.dynamics import DynamicsModel
from surprise_wrappers.models.formula import Formula
from surprise_wrappers.models.history import History


class RandomSurprisal(ModelBonus):
    """Surprisal under a dynamics model that keeps its initial weights and its first units."""

    uses_model = False
    saved = "model", "active"

    def setup(self) -> None:
        context = self.context
        self.model, self.active = DynamicsModel(context.layout, context.settings, context.device), False
        context.layers += self.model.sizes

    def measure(self) -> Formula:
        return self.model.measure("surprisal")

    def fit(self, history: History) -> None:
        if not self.active:
            self.model.start(history, self.context.rng)
            self.active = True

    def unused_options(self) -> set[str]:
        return set()
