"""Can the agent learn from one success among exponentially many failures? Schaul et al. 2015, section 3.1."""

from typing import Any

import gymnasium as gym

from surprise_envs.actions import checked_index


def move(n: int, state: int, action: int) -> tuple[int, float, bool]:
    """The next state, the reward and whether the episode ends. An ending leads back to the first state."""
    if action != state % 2:
        return 0, 0.0, True
    return (0, 1.0, True) if state == n - 1 else (state + 1, 0.0, False)


class BlindCliffwalkEnv(gym.Env):
    """Pick the right one of two actions n times in a row. Pays 1 for the last, and a wrong one ends the episode."""

    def __init__(self, n: int = 12) -> None:
        if not isinstance(n, int) or n < 1:
            raise ValueError(f"n must be a whole number of states, at least 1. Got {n!r}.")
        self.n, self.state = n, 0
        self.observation_space, self.action_space = gym.spaces.Discrete(n), gym.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = 0
        return self.state, {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self.state, reward, ended = move(self.n, self.state, checked_index(action, 2))
        return self.state, reward, ended, False, {}
