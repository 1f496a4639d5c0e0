"""Does the agent walk away from noise that it can never learn to predict?"""

from typing import Any

import gymnasium as gym
import numpy as np

from surprise_envs.actions import checked_index

TV, START, GOAL = 0, 4, 40
PIXELS = 8


class NoisyTVEnv(gym.Env):
    """Walk down a corridor, away from a screen of noise. Pays 1, and ends, at the far end."""

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(0, np.array([GOAL] + [1] * PIXELS, np.float32))
        self.action_space = gym.spaces.Discrete(3)  # left, stay, right
        self.position = START

    def _observe(self) -> np.ndarray:
        obs = np.zeros(1 + PIXELS, np.float32)
        obs[0] = self.position
        if self.position == TV:
            obs[1:] = self.np_random.random(PIXELS)
        return obs

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.position = START
        return self._observe(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self.position = min(max(self.position + checked_index(action, 3) - 1, TV), GOAL)
        arrived = self.position == GOAL
        return self._observe(), float(arrived), arrived, False, {}
