"""What a bonus is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Protocol, runtime_checkable

import numpy as np

from surprise_wrappers.dynamics.arrays import Array
from surprise_wrappers.dynamics.form import Layers, Widths
from surprise_wrappers.dynamics.model import DynamicsModel
from surprise_wrappers.dynamics.parts import Parts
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


class OwnNetworks(ABC):
    """A baseline whose networks the core fits, stores and runs in place of the dynamics model."""

    lag = 0
    centred = True

    @abstractmethod
    def ends(self, widths: Widths) -> list[tuple[int, int]]:
        """Each network's inputs and outputs. Its hidden layers are ``net_arch``."""

    @abstractmethod
    def value(self, parts: Parts, layers: Layers, rows: Array) -> Array:
        """The raw bonus, of shape (n,)."""

    def loss(self, parts: Parts, layers: Layers, rows: Array) -> Array:
        """Of shape (n,). It only ever runs in torch."""
        return self.value(parts, layers, rows)

    def __call__(self, batch: Transitions, model: DynamicsModel) -> np.ndarray:
        return model.measure(self.value, batch, lags=[0])[0]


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
