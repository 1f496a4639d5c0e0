"""What a bonus is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Protocol, runtime_checkable

import numpy as np

from surprise_wrappers.dynamics.model import DynamicsModel
from surprise_wrappers.transitions import Transitions


@runtime_checkable
class Bonus(Protocol):
    """A raw value for each transition. Any object with these members can be passed as ``bonus=``."""

    lag: int
    """How many fits back it asks the model for surprisals."""

    centred: bool
    """Whether its values are centred and scaled before ``eta`` multiplies them, or paid as they are."""

    def __call__(self, batch: Transitions, model: DynamicsModel) -> np.ndarray:
        """Return an array of shape (n,)."""
        ...


class StandaloneBonus(ABC):
    """A bonus that learns from each step by itself. The core then keeps no model and no memory."""

    lag = 0
    centred = False

    @abstractmethod
    def score(self, batch: Transitions) -> np.ndarray:
        """Return an array of shape (n,), and change nothing."""

    @abstractmethod
    def observe(self, batch: Transitions) -> None:
        """Learn from transitions that have been scored."""

    @abstractmethod
    def arrays(self) -> dict[str, np.ndarray]:
        """All that it has learned."""

    @abstractmethod
    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take up what ``arrays`` gave."""
