"""A task's reward, written in the ways that people write rewards."""

from collections.abc import Callable
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

# From the plain reward, the action, and a generator, to the reward that the agent gets.
HABITS: dict[str, Callable[[float, Any, np.random.Generator], float]] = {
    "alive": lambda reward, action, rng: reward + 1e-4,
    "noise": lambda reward, action, rng: reward + rng.normal(0, 1e-3),
    "step-cost": lambda reward, action, rng: reward - 1e-3 - 1e-2 * (rng.random() < 0.05),
    "action-cost": lambda reward, action, rng: reward - 1e-3 * float(np.mean(np.square(action))),
    "crumbs": lambda reward, action, rng: reward + 1e-2 * (rng.random() < 0.01),
    "x100": lambda reward, action, rng: reward * 100,
    "x0.01": lambda reward, action, rng: reward * 0.01,
}


class RewardHabit(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Rewrites the reward by one of ``HABITS``. A Monitor inside it still records the plain return."""

    def __init__(self, env: gym.Env, habit: str) -> None:
        if habit not in HABITS:
            raise ValueError(f"Unknown habit {habit!r}. The habits are {', '.join(HABITS)}.")
        gym.utils.RecordConstructorArgs.__init__(self, habit=habit)
        gym.Wrapper.__init__(self, env)
        self._habit, self._rng = habit, np.random.default_rng()
        space = env.action_space
        self._largest_choice = max(int(space.n) - 1, 1) if isinstance(space, gym.spaces.Discrete) else 1

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:  # a stream of its own, so that the task's episodes stay as they were
            self._rng = np.random.default_rng([seed, 1])
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        obs, reward, *rest = self.env.step(action)
        return obs, HABITS[self._habit](float(reward), action / self._largest_choice, self._rng), *rest  # type: ignore[return-value]
