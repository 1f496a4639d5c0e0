"""Tasks that the default bonus was never tuned on, and the zoo config for them and for the dense tasks.

Random actions almost never earn the reward in the three that are defined here.
"""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from zoo_configs.table import Hyperparams, entry_for


class Lock(gym.Env):
    """Press 12 of 3 keys in the secret order. A wrong key starts the lock over."""

    CODE = 2, 0, 0, 1, 2, 1, 0, 2, 2, 1, 1, 0

    def __init__(self):
        self.observation_space, self.action_space = spaces.Discrete(len(self.CODE) + 1), spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.right = 0
        return self.right, {}

    def step(self, action):
        self.right = self.right + 1 if action == self.CODE[self.right] else 0
        opened = self.right == len(self.CODE)
        return self.right, float(opened), opened, False, {}


class Hanoi(gym.Env):
    """Move a tower of 5 discs to the third peg, which takes 31 moves. A move against the rules does nothing."""

    MOVES = (0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)

    def __init__(self):
        self.observation_space, self.action_space = spaces.MultiDiscrete([3] * 5), spaces.Discrete(6)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pegs = [0] * 5  # of each disc, smallest first
        return np.array(self.pegs), {}

    def step(self, action):
        source, target = self.MOVES[action]
        if source in self.pegs and target not in self.pegs[: (disc := self.pegs.index(source))]:
            self.pegs[disc] = target
        moved = self.pegs == [2] * 5
        return np.array(self.pegs), float(moved), moved, False, {}


class Puck(gym.Env):
    """Push a puck, which moves only when touched, to the far edge of a table."""

    REACH, SPEED = 0.2, 0.04

    def __init__(self):
        self.observation_space, self.action_space = spaces.Box(-2, 2, (4,), np.float32), spaces.Box(-1, 1, (2,))

    def _observe(self):
        return np.array([self.hand.real, self.hand.imag, self.puck.real, self.puck.imag], np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hand, self.puck = complex(-0.5, self.np_random.uniform(-0.1, 0.1)), 0j
        return self._observe(), {}

    def step(self, action):
        x, y = (np.clip(action, -1, 1) * self.SPEED).tolist()
        self.hand = complex(min(max(self.hand.real + x, -1), 1), min(max(self.hand.imag + y, -1), 1))
        if 0 < (gap := abs(self.puck - self.hand)) < self.REACH:
            self.puck = self.hand + (self.puck - self.hand) * self.REACH / gap
        arrived = self.puck.real > 1
        return self._observe(), float(arrived), arrived, False, {}


for task, steps in [(Lock, 100), (Hanoi, 200), (Puck, 200)]:
    gym.register(f"{task.__name__}-v0", task, max_episode_steps=steps)

_UNSCALED = {"normalize": False}
_CHANGES = {
    "default": {},
    **dict.fromkeys(["Lock-v0", "Hanoi-v0", "FrozenLake8x8-v1"], _UNSCALED),
    "PointMaze_Large-v3": {"policy": "MultiInputPolicy"},
    "MiniGrid-DoorKey-8x8-v0": {
        "env_wrapper": ["minigrid.wrappers.ImgObsWrapper", "gymnasium.wrappers.FlattenObservation"]
    },
}
hyperparams = Hyperparams({name: entry_for("ppo", name) | changes for name, changes in _CHANGES.items()})
