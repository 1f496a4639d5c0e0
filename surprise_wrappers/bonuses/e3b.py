"""Henaff, Raileanu, Jiang and Rocktäschel 2022, elliptical episodic bonuses (arXiv:2210.05805): a baseline."""

from typing import Any

import numpy as np

from surprise_wrappers.bonuses.episodic import EpisodicBonus
from surprise_wrappers.bonuses.inverse_dynamics import CODE, InverseDynamics
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.arrays import Array, beside, to_host, where
from surprise_wrappers.support.state import Stateful

RIDGE = 0.1


class Ellipses(Stateful):
    """For each env, the inverse of C = 0.1 I + the sum of its codes' outer products. In float32 it would drift."""

    per_env = ("inverses",)

    def __init__(self, num_envs: int) -> None:
        self._empty: Array = np.eye(CODE)[None] / RIDGE
        self.inverses: Array = self._empty.repeat(num_envs, 0)

    def measure(self, envs: Array, before: Array, after: Array) -> tuple[Array, Array]:
        """``after``' C^-1 ``after`` once ``before`` is in C, and the u of which that takes u u' from C^-1."""
        self._empty, self.inverses = beside(self._empty, before), beside(self.inverses, before)
        inverses = self._empty if envs is None else self.inverses[self._rows(envs)]
        before, after = (each.astype(float) if type(each) is np.ndarray else each.double() for each in (before, after))
        before, after = before[:, :, None], after[:, :, None]
        u = inverses @ before
        u = u / (1 + before.mT @ u) ** 0.5
        return (after.mT @ (inverses @ after) - (after.mT @ u) ** 2)[:, 0, 0], u

    def _rows(self, envs: Array) -> Any:
        return slice(None) if len(envs) == len(self.inverses) else envs

    def add(self, batch: Transitions, u: Array) -> None:
        u = u if batch.valid is None else where(batch.valid[:, None, None], u, 0)
        self.inverses[self._rows(batch.env_indices)] -= u * u.mT

    def clear(self, ended: Array) -> None:
        if type(self.inverses) is np.ndarray:
            self.inverses[to_host(ended)] = self._empty
        else:
            self.inverses = where(beside(ended, self._empty)[:, None, None], self._empty, self.inverses)

    def state_dict(self) -> dict[str, Any]:
        return {"inverses": to_host(self.inverses)}


class E3B(EpisodicBonus, InverseDynamics):
    """f(s')' C^-1 f(s'), where C is 0.1 I plus f f' for each state of the episode before s', and f is their code."""

    saved = (*InverseDynamics.saved, "episodes")

    def setup(self) -> None:
        super().setup()
        self.episodes = Ellipses(self.context.num_envs)

    def within_episode(self, batch: Transitions) -> tuple[Array, Array]:
        return self.episodes.measure(batch.env_indices, *self.codes(batch))
