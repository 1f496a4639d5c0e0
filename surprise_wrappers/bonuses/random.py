"""Achiam and Sastry 2017 (arXiv:1703.01732), section 4: a baseline."""

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.dynamics import DynamicsModel
from surprise_wrappers.models.history import History
from surprise_wrappers.support.arrays import Array


class RandomSurprisal(ArrayBonus):
    """Surprisal under a dynamics model that keeps its initial weights and its first units."""

    rescored = True
    saved = "model", "active"

    def setup(self) -> None:
        context = self.context
        self.model, self.active = DynamicsModel(context.layout, context.settings, context.device), False
        context.layers += self.model.sizes

    def score(self, batch: Transitions) -> Array:
        return self.model.surprisal(batch)

    def fit(self, history: History) -> None:
        if not self.active:
            self.model.start(history, self.context.rng)
            self.active = True

    def unused_options(self) -> set[str]:
        return set()
