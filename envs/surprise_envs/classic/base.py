"""The single and the vector env around one physics function."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np

from surprise_envs.actions import checked
from surprise_envs.drawn import DrawnEnv
from surprise_envs.vector import NativeVectorEnv

TIME_STEP = 0.05


class ClassicEnv(DrawnEnv):
    """A task with one force as its action and its whole state as its observation."""

    max_force: float
    state_size: int
    constants: dict[str, float]

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self.action_space = gym.spaces.Box(-self.max_force, self.max_force, (1,), np.float32)
        largest = float(np.finfo(np.float32).max)
        self.observation_space = gym.spaces.Box(-largest, largest, (self.state_size,), np.float32)
        self.state: Sequence[float] = ()
        self._k = SimpleNamespace(sin=math.sin, cos=math.cos, sqrt=math.sqrt, **self.constants)

    @staticmethod
    @abstractmethod
    def initial_state(rng: np.random.Generator) -> list[float]:
        """Draw the state in which an episode starts."""

    @staticmethod
    @abstractmethod
    def advance(k: SimpleNamespace, state: Any, force: Any) -> tuple[Any, Any, Any]:
        """The next state, whether it is rewarded and whether it ends the episode.

        ``k`` holds ``constants``, with sin, cos and sqrt, to suit the entries of ``state``: floats, or
        arrays, which must be changed in place.
        """

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self.initial_state(self.np_random)
        if self.render_mode == "human":
            self.render()
        return np.array(self.state, np.float32), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        action, limit = np.asarray(action), self.max_force
        force = action.item() if action.shape == (1,) else math.nan
        if not -limit <= force <= limit:  # the full check costs as much as the physics
            force = math.copysign(limit, checked(action, (1,)).item())
        self.state, rewarded, terminated = self.advance(self._k, self.state, force)
        if self.render_mode == "human":
            self.render()
        return np.array(self.state, np.float32), float(rewarded), bool(terminated), False, {}


class ClassicVectorEnv(NativeVectorEnv):
    """Runs a classic task's physics on arrays."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._states = np.zeros((self.single.state_size, self.num_envs))
        self._entries = list(self._states)  # views, which the physics changes in place
        # NumPy would convert a Python float anew in every operation.
        constants = {name: np.full(self.num_envs, value) for name, value in self.single.constants.items()}
        self._k = SimpleNamespace(sin=np.sin, cos=np.cos, sqrt=np.sqrt, **constants)
        self._weakest, self._strongest = np.outer([-1, 1], np.full(self.num_envs, self.single.max_force))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _entries=list(state["_states"]))  # a copy of a view is no view

    def _start(self, indices: list[int], states: list[Any]) -> None:
        for index, state in zip(indices, states, strict=True):
            self._states[:, index] = state

    def _advance(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        forces = np.minimum(np.maximum(actions[:, 0].astype(float), self._weakest), self._strongest)
        _, rewarded, terminated = self.single.advance(self._k, self._entries, forces)
        return rewarded.astype(float), terminated

    def _observe(self) -> np.ndarray:
        return self._states.T.astype(np.float32, order="C")

    def _pose(self, index: int) -> None:
        self.single.state = self._states[:, index].tolist()
