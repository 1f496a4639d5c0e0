"""Does the agent walk away from noise that it can never learn to predict?"""

import gymnasium as gym
import numpy as np

from surprise_envs.canvas import BODY, GOAL, INK, PALE, Canvas
from surprise_envs.small.base import Outcome, SmallEnv, goal
from surprise_envs.small.floor import fill, token

TV, START, END = 0, 4, 40
PIXELS = 8


class NoisyTVEnv(SmallEnv):
    """Walk down a corridor, away from a screen of noise. Pays 1, and ends, at the far end."""

    view = (-1, END + 2, -1, 4)

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        """The actions are left, stay and right."""
        return gym.spaces.Box(0, np.array([END] + [1] * PIXELS, np.float32)), gym.spaces.Discrete(3)

    def start(self) -> None:
        self.position, self.screen = START, [0.0] * PIXELS

    def move(self, action: int) -> Outcome:
        self.position = min(max(self.position + action - 1, TV), END)
        self.screen = self.np_random.random(PIXELS).tolist() if self.position == TV else [0.0] * PIXELS
        return goal(self.position == END)

    def observe(self) -> tuple[float, ...]:
        return self.position, *self.screen

    def draw(self, canvas: Canvas) -> None:
        canvas.box(TV, END, 0, 1, PALE)
        fill(canvas, END, GOAL)
        canvas.line([(TV + 0.5, 1), (TV + 0.5, 2)], INK, 3)
        for index, value in enumerate(self.screen):
            fill(canvas, index + 2j, (shade := int(255 * value), shade, shade))
        token(canvas, self.position, BODY)
