"""What the small tasks share. A point of the plane is a complex number, x + iy."""

from abc import abstractmethod
from typing import Any

import gymnasium as gym
import numpy as np

from surprise_envs.actions import checked, checked_index
from surprise_envs.drawn import DrawnEnv

Outcome = tuple[float, bool]  # a step's reward, and whether it ends the episode
HEADINGS = 1 + 0j, 1j, -1 + 0j, -1j  # the four actions of a grid: east, north, west, south
UNBOUNDED = float(np.finfo(np.float32).max)


def clamp(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value


def xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag


def floats(low: float, high: float, size: int) -> gym.spaces.Box:
    return gym.spaces.Box(low, high, (size,), np.float32)


def goal(reached: bool) -> Outcome:
    return float(reached), reached


class SmallEnv(DrawnEnv):
    """A task states its spaces, and how an episode starts, moves and looks."""

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self.observation_space, self.action_space = self.spaces()
        self._choices = int(getattr(self.action_space, "n", 0))

    @abstractmethod
    def spaces(self) -> tuple[gym.Space, gym.Space]:
        """Those of observations and of actions. Actions are a choice, or values from -1 to 1."""

    @abstractmethod
    def start(self) -> None:
        """Set the state in which an episode begins."""

    @abstractmethod
    def move(self, action: Any) -> Outcome:
        """``action`` is an int, or a list of floats within their bounds."""

    @abstractmethod
    def observe(self) -> Any:
        """The observation's values, in any sequence."""

    def _finish(self) -> Any:
        if self.render_mode == "human":
            self.render()
        return np.array(self.observe(), self.observation_space.dtype)[()]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.start()
        return self._finish(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._choices:
            action = checked_index(action, self._choices)
        else:
            action = [clamp(value, 1.0) for value in checked(action, self.action_space.shape or ()).tolist()]
        reward, terminated = self.move(action)
        return self._finish(), reward, terminated, False, {}
