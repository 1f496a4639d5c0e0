"""The weight's rule: large enough to be felt beside a step cost, and gone while the task is being solved."""

from typing import Any

from surprise_wrappers.bonuses.composite import Composite
from surprise_wrappers.bonuses.payment import Term
from surprise_wrappers.bonuses.registry import as_part

COST_FACTOR = 10.0  # on a step's cost, since a critic's errors grow with the sum of many
FADE_POWER = 4
SOLVED = 0.9  # the rate of success from which nothing is paid, and the dynamics model rests


class AdaptiveWeight(Composite):
    """Multiplies any bonus by ``max(1, 10 * a step's steady cost) * (1 - the rate of success) ** 4``.

    The rate is the lesser of a recent and a lasting one, so the bonus fades slowly and comes back quickly.
    """

    def __init__(self, bonus: Any, reward_scale: bool = True, fade: bool = True) -> None:
        self.bonus, self._scales, self._fades = as_part(bonus), reward_scale, fade
        super().__init__({"bonus": self.bonus})

    def refresh(self) -> None:
        # An agent that is not paid the task's reward has only the bonus.
        success, rewarded = self.context.success, self.context.settings.extrinsic_weight != 0
        rate = min(success.recent, success.lasting) * (self._fades and rewarded)
        self.fade = (1 - rate) ** FADE_POWER if rate < SOLVED else 0.0
        self.reward_scale = max(1.0, COST_FACTOR * success.judge.steady_cost) if self._scales and rewarded else 1.0
        self._factor = self.fade * self.reward_scale
        self.weight, self.active = self._factor * self.bonus.weight, self.bonus.active
        self.uses_model = self.bonus.uses_model and self.fade > 0

    def terms(self) -> list[Term]:
        return [Term(source, self._factor * factor) for source, factor in self.bonus.terms() if self._factor]

    def figures(self) -> dict[str, float]:
        return super().figures() | {"fade": self.fade, "reward_scale": self.reward_scale}
