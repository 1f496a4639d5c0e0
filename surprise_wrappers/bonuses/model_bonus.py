"""What the bonuses that are one measure of a dynamics model have in common."""

from collections.abc import Callable
from typing import Any

import numpy as np

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.formula import Formula
from surprise_wrappers.support.arrays import Array


class ModelBonus(ArrayBonus):
    uses_model = rescored = True

    def measure(self) -> Formula:
        raise NotImplementedError

    def score(self, batch: Transitions) -> Array:
        return self.measure()(batch.rows)

    def scorer(self, batch: Transitions, out: np.ndarray) -> Callable[[], Any]:
        return self.measure().bind(batch.rows, out)
