"""The range of each entry over the first observations of episodes."""

from typing import Any

import numpy as np

from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.units import HUGE
from surprise_wrappers.support.arrays import Array, beside, stacked, to_host
from surprise_wrappers.support.state import Stateful

WATCHED = 32  # envs, which stand for all


class Starts(Stateful):
    """Steps wait until ``spread`` is read, so that those on a device need no copy to the host."""

    saved, per_env = ("edges",), ("starting",)

    def __init__(self, width: int, num_envs: int) -> None:
        self.edges = np.array([[HUGE], [-HUGE]]).repeat(width, 1)  # the lowest and the highest
        self.starting: Array = np.ones(num_envs, bool)  # the envs whose next step begins an episode
        self.any_starting = True
        self.waiting: list[tuple[Array, Array]] = []  # what first_steps gave

    def reset(self, ended: Array) -> None:
        self.starting, self.any_starting = beside(self.starting, ended) | ended, True

    def first_steps(self, batch: Transitions) -> tuple[Array, Array]:
        """Move the envs on by this step. Returns the watched observations, and which of them began an episode."""
        starting, envs, valid = beside(self.starting, batch.rows), batch.env_indices, batch.valid
        first = starting[envs[:WATCHED]]
        starting[envs] = False if valid is None else starting & ~valid
        self.starting, self.any_starting = starting, len(envs) < len(starting) or valid is not None
        return batch.obs[:WATCHED] * 1, first if valid is None else first & valid[:WATCHED]

    def spread(self) -> np.ndarray:
        if self.waiting:
            obs, first = (to_host(stacked(each)) for each in zip(*self.waiting, strict=True))
            obs, self.waiting = obs[first & np.isfinite(obs).all(1)].astype(float).clip(-HUGE, HUGE), []
            low, high = self.edges
            self.edges = np.array([np.vstack([obs, low]).min(0), np.vstack([obs, high]).max(0)])
        return np.maximum(self.edges[1] - self.edges[0], 0)

    def state_dict(self) -> dict[str, Any]:
        self.spread()
        return {"edges": self.edges, "starting": to_host(self.starting)}
