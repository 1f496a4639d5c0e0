"""A user's own env module, which can misbehave on request. Tests copy it into a working folder."""

import os
import time
from pathlib import Path

import gymnasium as gym


class Corridor(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(8), gym.spaces.Discrete(2)
    steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        if self.steps == 100:
            self.misbehave()
        self.place = max(0, self.place + 2 * int(action) - 1)
        return self.place, float(self.place == 7), self.place == 7, False, {}

    def misbehave(self):
        order = os.environ.get(f"CORRIDOR_SEED_{self.np_random_seed}", os.environ.get("CORRIDOR"))
        if order == "raise":
            raise RuntimeError("the <b>floor</b> gave [/way]")
        if order == "crash":
            os._exit(9)
        if order:  # a file to create once it is under way, and then it crawls
            Path(order).touch()
            self.steps -= 1
            time.sleep(0.1)


gym.register("Corridor-v0", entry_point="corridor:Corridor", max_episode_steps=20)
