"""What the bonuses that fit small networks of their own have in common."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.bonuses.networks import Networks
from surprise_wrappers.encoding.transitions import Layout, Transitions
from surprise_wrappers.models.features import Features
from surprise_wrappers.models.formula import Formula
from surprise_wrappers.models.history import History
from surprise_wrappers.models.layers import weight_count
from surprise_wrappers.support.arrays import Array


def _on_rows(method: Callable[[Transitions], Array], layout: Layout, ops: Any, rows: Array) -> Array:
    return method(Transitions(layout, rows))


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
        if batch.refilled and not self.episodic:  # a formula sees nothing but the rows
            return self._as_formula(self.score).bind(batch.rows, out)
        return super().scorer(batch, out)

    def at_once(self, method: Callable[[Transitions], Array], batch: Transitions, *shape: int) -> Array:
        """``method(batch)``, for a method that gives this shape for each row from the networks and the rows alone."""
        if not batch.refilled:
            return method(batch)
        formulas, name = self.networks.formulas, method.__name__
        if name not in formulas:
            formulas[name] = self._as_formula(method, shape)
        return formulas[name](batch.rows)

    def _as_formula(self, method: Callable[[Transitions], Array], shape: tuple[int, ...] = ()) -> Formula:
        """For a few envs, each call of a network would cost more than its arithmetic, so they become one formula."""
        return Formula(
            partial(_on_rows, method, self.context.layout), shape, weight_count(self.networks.optimiser.sizes)
        )

    def fit(self, history: History) -> None:
        self.features.update(history.moments)
        self.networks.fit(history, self.loss)

    def figures(self) -> dict[str, float]:
        return self.networks.optimiser.figures()
