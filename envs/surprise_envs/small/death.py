"""Tasks in which a wrong step ends the episode, at no cost but the reward that is missed."""

import math

import gymnasium as gym
import numpy as np

from surprise_envs.canvas import BODY, DANGER, GOAL, WHITE, Canvas
from surprise_envs.small.base import HEADINGS, Outcome, SmallEnv, floats, goal, xy
from surprise_envs.small.floor import Floor, fill, token


class LavaEnv(SmallEnv):
    """Walk a ledge through five gaps in walls of lava. Pays 1, and ends, at its far end.

    Does the agent learn to survive in order to see more?
    """

    floor = Floor(
        [
            ".....#.....#.....#.....#.....#.",
            ".....#...........#...........#.",
            ".....#.....#.....#.....#.....#.",
            "...........#...........#.......",
            ".....#.....#.....#.....#.....#.",
        ]
    )
    view = (0, floor.width, -1, floor.height + 1)

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(-1, self.floor.width, 2), gym.spaces.Discrete(4)

    def start(self) -> None:
        self.place = 2j

    def move(self, action: int) -> Outcome:
        if (ahead := self.place + HEADINGS[action]).real >= 0:
            self.place = ahead
        return goal(self.place.real == self.floor.width - 1) if self.place in self.floor.open else (0.0, True)

    def observe(self) -> tuple[float, float]:
        return xy(self.place)

    def draw(self, canvas: Canvas) -> None:
        canvas.box(*self.view, DANGER)
        for square in self.floor.squares:
            fill(canvas, square, GOAL if square.real == self.floor.width - 1 else WHITE)
        token(canvas, self.place, BODY)


class NarrowPathEnv(SmallEnv):
    """Follow a narrow, bending path without falling off. Pays 1, and ends, at its far end.

    Can the agent explore with care, when the noise in its own actions is what kills it?
    """

    LENGTH, HALF_WIDTH, SPEED = 6.0, 0.25, 0.1
    view = (0, LENGTH + 0.4, -1.1, 1.1)

    @staticmethod
    def middle(x: float) -> float:
        return 0.6 * math.sin(math.pi * x / 2)

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(-2, self.LENGTH + 1, 2), floats(-1, 1, 2)

    def start(self) -> None:
        self.x, self.y = 0.0, self.np_random.uniform(-0.05, 0.05)

    def move(self, action: list[float]) -> Outcome:
        self.x, self.y = max(self.x + self.SPEED * action[0], 0), self.y + self.SPEED * action[1]
        return goal(self.x >= self.LENGTH) if abs(self.y - self.middle(self.x)) < self.HALF_WIDTH else (0.0, True)

    def observe(self) -> tuple[float, float]:
        return self.x, self.y

    def draw(self, canvas: Canvas) -> None:
        canvas.box(0, self.LENGTH, -1.2, 1.2, DANGER)
        canvas.box(self.LENGTH, self.LENGTH + 1, -1.2, 1.2, GOAL)
        xs = np.linspace(0, self.LENGTH, 80)
        edges = [(x, self.middle(x) + side * self.HALF_WIDTH) for side in (1, -1) for x in xs[::side]]
        canvas.polygon(edges, WHITE)
        canvas.disc((self.x, self.y), 0.06, BODY)
