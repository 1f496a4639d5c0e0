"""What a bonus is."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from surprise_wrappers.dynamics.model import DynamicsModel
from surprise_wrappers.transitions import Transitions


@runtime_checkable
class Bonus(Protocol):
    """A raw value for each transition. Any object with these members can be passed as ``bonus=``."""

    lag: int
    """How many earlier models it needs beside the present one."""

    centred: bool
    """Whether its values are centred and scaled before ``eta`` multiplies them, or paid as they are."""

    def __call__(self, batch: Transitions, models: Sequence[DynamicsModel]) -> np.ndarray:
        """Return an array of shape (n,). ``models`` runs from the newest back, for up to ``lag`` fits."""
        ...
