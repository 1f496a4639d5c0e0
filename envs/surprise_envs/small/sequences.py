"""Tasks that take an exact sequence of actions."""

import itertools

import gymnasium as gym
import numpy as np

from surprise_envs.canvas import BODY, GOAL, INK, PALE, Canvas
from surprise_envs.small.base import Outcome, SmallEnv, goal
from surprise_envs.small.floor import fill, token


class DeepSeaEnv(SmallEnv):
    """Sink through 20 rows, and go right in every one at a small cost. Pays 1 for the last such move.

    Does the agent keep to a costly path that one mistake ends? The task is that of Osband et al. (2019).
    """

    SIZE, COST = 20, 0.01
    view = (-0.5, SIZE + 0.5, -1.5, SIZE + 0.5)
    RIGHT = np.random.RandomState(0).randint(2, size=(SIZE + 1, SIZE)).tolist()  # the action, by row and column

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return gym.spaces.MultiDiscrete([self.SIZE + 1, self.SIZE]), gym.spaces.Discrete(2)

    def start(self) -> None:
        self.row = self.column = 0

    def move(self, action: int) -> Outcome:
        right, last = action == self.RIGHT[self.row][self.column], self.SIZE - 1
        reward = (self.column == last) - self.COST / self.SIZE if right else 0.0
        self.row = min(self.row + 1, self.SIZE)
        self.column = min(self.column + 1, last) if right else max(self.column - 1, 0)
        return reward, self.row == self.SIZE

    def observe(self) -> tuple[int, int]:
        return self.row, self.column

    def draw(self, canvas: Canvas) -> None:
        for column, row in itertools.combinations_with_replacement(range(self.SIZE), 2):
            fill(canvas, complex(column, self.SIZE - 1 - row), PALE)
        fill(canvas, complex(self.SIZE - 1, -1), GOAL)
        token(canvas, complex(self.column, self.SIZE - 1 - self.row), BODY)


class HanoiEnv(SmallEnv):
    """Move a tower of 5 discs to the third peg, which takes 31 moves. Pays 1, and ends, when it stands there.

    Can the agent cross a graph of states in which most moves lead back, and half do nothing?
    """

    DISCS = 5
    MOVES = tuple(itertools.permutations(range(3), 2))  # from a peg, to a peg
    view = (-0.6, 2.6, -0.1, 1.0)

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return gym.spaces.MultiDiscrete([3] * self.DISCS), gym.spaces.Discrete(len(self.MOVES))

    def start(self) -> None:
        self.pegs = [0] * self.DISCS  # of each disc, smallest first

    def move(self, action: int) -> Outcome:
        source, target = self.MOVES[action]
        if source in self.pegs and target not in self.pegs[: (disc := self.pegs.index(source))]:
            self.pegs = [*self.pegs[:disc], target, *self.pegs[disc + 1 :]]
        return goal(self.pegs == [2] * self.DISCS)

    def observe(self) -> list[int]:
        return self.pegs

    def draw(self, canvas: Canvas) -> None:
        for peg in range(3):
            canvas.line([(peg, 0), (peg, 0.85)], GOAL if peg == 2 else INK, 6)
        for disc, peg in enumerate(self.pegs):
            half, bottom = 0.13 + 0.08 * disc, 0.15 * self.pegs[disc + 1 :].count(peg)
            canvas.box(peg - half, peg + half, bottom, bottom + 0.13, BODY)


class LockEnv(SmallEnv):
    """Press 3 keys in a secret order of 12. A wrong key starts over. Pays 1, and ends, when the lock opens.

    Does the agent return to its furthest state, although every mistake throws it back to the first?
    """

    CODE = 2, 0, 0, 1, 2, 1, 0, 2, 2, 1, 1, 0
    view = (-0.5, len(CODE) + 0.5, -0.5, 1.5)

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return gym.spaces.Discrete(len(self.CODE) + 1), gym.spaces.Discrete(3)

    def start(self) -> None:
        self.right = 0

    def move(self, action: int) -> Outcome:
        self.right = self.right + 1 if (action,) == self.CODE[self.right : self.right + 1] else 0
        return goal(self.right == len(self.CODE))

    def observe(self) -> int:
        return self.right

    def draw(self, canvas: Canvas) -> None:
        for place in range(len(self.CODE)):
            token(canvas, place, GOAL if place < self.right else PALE)
