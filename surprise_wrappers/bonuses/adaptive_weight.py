"""The weight's rules: large enough to be felt beside the task's reward, and gone while the task is being solved."""

import math
from typing import Any

from surprise_wrappers.bonuses.composite import Composite
from surprise_wrappers.bonuses.payment import Term
from surprise_wrappers.bonuses.registry import as_part

COST_FACTOR = 40.0  # with ten times this, the bonuses that an off-policy agent stores drown out the cost
FADE_POWER = 4
SOLVED = 0.9  # the rate of success from which nothing is paid, and the dynamics model rests
EARLY = 0.05  # the rate of success that halves a bonus under EarlyFade
LUCK = 5  # how far below the lasting rate the recent one may lie by chance, while successes are rare


class Weighted(Composite):
    """Multiplies one bonus by a factor that is worked out at each fit."""

    def __init__(self, bonus: Any, fade: bool = True) -> None:
        self.bonus, self._fades = as_part(bonus), fade
        super().__init__({"bonus": self.bonus})

    def factor(self, rewarded: bool) -> float:
        """An agent that is not ``rewarded`` by the task has only the bonus."""
        raise NotImplementedError

    def refresh(self) -> None:
        self._factor = self.factor(self.context.settings.extrinsic_weight != 0)
        self.weight, self.active = self._factor * self.bonus.weight, self.bonus.active
        self.uses_model = self.bonus.uses_model and self._factor > 0

    def terms(self) -> list[Term]:
        return [Term(source, self._factor * factor) for source, factor in self.bonus.terms() if self._factor]


class AdaptiveWeight(Weighted):
    """Multiplies any bonus by the reward's scale, and by ``(1 - the rate of success) ** 4``.

    The scale is ``max(1, 40 * a step's steady cost, the root of what an episode's successes pay)``, since a
    critic's errors grow with the return. The rate is the lesser of a recent and a lasting one, so the bonus fades
    slowly and comes back quickly.
    """

    def __init__(self, bonus: Any, reward_scale: bool = True, fade: bool = True) -> None:
        self._scales = reward_scale
        super().__init__(bonus, fade)

    def factor(self, rewarded: bool) -> float:
        success = self.context.success
        rate = min(success.recent, success.lasting) * (self._fades and rewarded)
        scale = max(1.0, COST_FACTOR * success.judge.steady_cost, math.sqrt(success.goal_return))
        self.fade = (1 - rate) ** FADE_POWER if rate < SOLVED else 0.0
        self.reward_scale = scale if self._scales and rewarded else 1.0
        return self.fade * self.reward_scale

    def figures(self) -> dict[str, float]:
        return super().figures() | {"fade": self.fade, "reward_scale": self.reward_scale}


class EarlyFade(Weighted):
    """Divides any bonus by ``1 + 20 * the rate of success``, for one that is in the way once the goal has been seen.

    Without ``in_replay``, an agent with an ``IntrinsicReplayBuffer`` gets none of it.
    """

    def __init__(self, bonus: Any, fade: bool = True, in_replay: bool = True) -> None:
        self._in_replay = in_replay
        super().__init__(bonus, fade)

    def factor(self, rewarded: bool) -> float:
        if self.context.replayed and not self._in_replay:
            return 0.0
        success = self.context.success
        return 1 / (1 + min(LUCK * success.recent, success.lasting) * (self._fades and rewarded) / EARLY)
