"""A callable with ``lag`` and ``centred``, as a ``Bonus``."""

from typing import Protocol, runtime_checkable

from surprise_wrappers.bonuses.base import ArrayBonus, Bonus
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.dynamics import DynamicsModel
from surprise_wrappers.support.arrays import Array


@runtime_checkable
class BonusFunction(Protocol):
    lag: int
    centred: bool

    def __call__(self, batch: Transitions, model: DynamicsModel) -> Array: ...


class ShortForm(Bonus):
    uses_model = rescored = True
    protected, smallest_deviation = False, ArrayBonus.smallest_deviation

    def __init__(self, function: BonusFunction) -> None:
        self.function, self.lag, self.centred = function, function.lag, function.centred

    def score(self, batch: Transitions) -> Array:
        return self.function(batch.copy(), self.context.model)

    def describe(self) -> str:
        return type(self.function).__name__
