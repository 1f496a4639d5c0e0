"""Mazes in continuous space."""

from typing import Any

import gymnasium as gym
import numpy as np

from surprise_envs.canvas import BODY, GOAL, Canvas
from surprise_envs.small.base import UNBOUNDED, Outcome, SmallEnv, floats, goal, xy
from surprise_envs.small.floor import MIDDLE, Floor, fill


class SMazeEnv(SmallEnv):
    """Follow a corridor that doubles back twice. Pays 1, and ends, in its last square.

    Does the agent go on when the way to new places leads away from where it was heading?
    """

    floor = Floor(["....", ".###", "....", "###.", "...."])
    view = floor.view
    SPEED, END = 0.15, 3 + 4j

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(0, 5, 2), floats(-1, 1, 2)

    def start(self) -> None:
        self.place = complex(*self.np_random.uniform(0.4, 0.6, 2))

    def move(self, action: list[float]) -> Outcome:
        self.place = self.floor.slide(self.place, self.SPEED * complex(action[0], action[1]))
        return goal(self.place.real >= self.END.real and self.place.imag >= self.END.imag)

    def observe(self) -> Any:
        return xy(self.place)

    def draw(self, canvas: Canvas) -> None:
        self.floor.draw(canvas)
        fill(canvas, self.END, GOAL)
        canvas.disc(xy(self.place), 0.1, BODY)


class EntangledMazeEnv(SMazeEnv):
    """The SMaze, seen only through 24 noisy, nonlinear mixtures of the position.

    Can the agent tell new places from old when no entry of the observation is a coordinate?
    """

    SENSORS, NOISE = 24, 0.05
    # The streams of RandomState never change between versions of NumPy.
    _mixing = np.random.RandomState(0).normal(size=(SENSORS, 3)) * [0.8, 0.8, np.pi]

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(-UNBOUNDED, UNBOUNDED, self.SENSORS), floats(-1, 1, 2)

    def observe(self) -> np.ndarray:
        return np.sin(self._mixing @ (*xy(self.place), 1)) + self.np_random.normal(0, self.NOISE, self.SENSORS)


class GoalMazeEnv(SmallEnv):
    """Roll a ball through a maze, from a random start to a random goal. Pays 1 a step near the goal.

    Does the bonus help, or only distract, when resets already cover the maze and luck brings some reward?
    """

    floor = Floor(["..#...#...", "#.#.#.#.##", "..#.#.....", ".####.###.", "......#...", ".##.#.#.#.", "....#....."])
    view = floor.view
    SPEED_KEPT, PUSH, NEAR = 0.95, 0.006, 0.45

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(-1, 10, 6), floats(-1, 1, 2)

    def _anywhere(self) -> complex:
        square = self.floor.squares[self.np_random.integers(len(self.floor.squares))]
        return square + MIDDLE + complex(*self.np_random.uniform(-0.25, 0.25, 2))

    def start(self) -> None:
        self.target = self.place = self._anywhere()
        self.velocity = 0j
        while sum(map(abs, xy(self.target - self.place))) <= 1.5:
            self.target = self._anywhere()

    def move(self, action: list[float]) -> Outcome:
        wish = self.SPEED_KEPT * self.velocity + self.PUSH * complex(action[0], action[1])
        before, self.place = self.place, self.floor.slide(self.place, wish)
        self.velocity = self.place - before
        return float(abs(self.place - self.target) < self.NEAR), False

    def observe(self) -> tuple[float, ...]:
        return *xy(self.place), *xy(self.velocity), *xy(self.target)

    def draw(self, canvas: Canvas) -> None:
        self.floor.draw(canvas)
        canvas.disc(xy(self.target), self.NEAR, GOAL)
        canvas.disc(xy(self.place), 0.15, BODY)
