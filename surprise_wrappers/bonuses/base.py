"""What a bonus is."""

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
