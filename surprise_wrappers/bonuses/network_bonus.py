"""What the bonuses that fit small networks of their own have in common."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.bonuses.networks import Networks
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.features import Features
from surprise_wrappers.models.formula import Formula
from surprise_wrappers.models.history import History
from surprise_wrappers.models.layers import weight_count


class NetworkBonus(ArrayBonus):
    """Its ``setup`` makes ``features`` and ``networks``, and each fit lowers its ``loss``."""

    features: Features
    networks: Networks
    saved: tuple[str, ...] = "features", "networks"
    rescored, smallest_deviation = True, 1e-9  # a squared error has no natural unit

    @property
    def active(self) -> bool:  # type: ignore[override]
        return self.networks.ready

    def loss(self, batch: Transitions) -> torch.Tensor:
        """(n,) from a batch of tensors."""
        return self.score(batch)

    def scorer(self, batch: Transitions, out: np.ndarray) -> Callable[[], Any]:
        """For a few envs, each call of a network would cost more than its arithmetic, so they become one formula."""
        if not batch.refilled:
            return super().scorer(batch, out)
        work = weight_count(self.networks.optimiser.sizes)
        return Formula(lambda _, rows: self.score(Transitions(batch.layout, rows)), (), work).bind(batch.rows, out)

    def fit(self, history: History) -> None:
        self.features.update(history.moments)
        self.networks.fit(history, self.loss)

    def figures(self) -> dict[str, float]:
        return self.networks.optimiser.figures()
