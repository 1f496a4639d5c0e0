"""Tasks in which something other than the agent has to move."""

import cmath
import math
from typing import Any

import gymnasium as gym

from surprise_envs.canvas import BODY, GOAL, INK, THING, Canvas
from surprise_envs.small.base import HEADINGS, Outcome, SmallEnv, clamp, floats, goal, xy
from surprise_envs.small.floor import Floor, fill, token


class PuckEnv(SmallEnv):
    """Push a puck to the far edge of a table. Pays 1, and ends, when it crosses.

    Does the agent care for a thing that moves only when touched, more than for its own free movement?
    """

    view = (-1.3, 1.3, -1.3, 1.3)
    SPEED, RADIUS = 0.04, 0.1

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(-2, 2, 4), floats(-1, 1, 2)

    def start(self) -> None:
        self.hand, self.puck = complex(-0.5, self.np_random.uniform(-0.1, 0.1)), 0j

    def move(self, action: list[float]) -> Outcome:
        x, y = xy(self.hand + self.SPEED * complex(action[0], action[1]))
        self.hand = complex(clamp(x, 1), clamp(y, 1))
        gap, direction = cmath.polar(self.puck - self.hand)
        if gap < 2 * self.RADIUS:
            self.puck = self.hand + cmath.rect(2 * self.RADIUS, direction)
        return goal(self.puck.real > 1)

    def observe(self) -> Any:
        return *xy(self.hand), *xy(self.puck)

    def draw(self, canvas: Canvas) -> None:
        canvas.box(1, 1.3, -1.3, 1.3, GOAL)
        canvas.disc(xy(self.puck), self.RADIUS, THING)
        canvas.disc(xy(self.hand), self.RADIUS, BODY)


class TwoBoxesEnv(SmallEnv):
    """Push two boxes to their homes. Pays 1, and ends, when both are there.

    Can the agent leave one object where it belongs while it works on another?
    """

    floor = Floor(["." * 9] * 9)
    view = floor.view
    HOMES = 1 + 6j, 7 + 2j

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(0, 8, 6), gym.spaces.Discrete(4)

    def start(self) -> None:
        self.place, self.boxes = 4 + 4j, [3 + 4j, 5 + 4j]

    def move(self, action: int) -> Outcome:
        ahead, beyond = self.place + HEADINGS[action], self.place + 2 * HEADINGS[action]
        if ahead in self.boxes and beyond in self.floor.open and beyond not in self.boxes:
            self.boxes = [beyond if box == ahead else box for box in self.boxes]
        if ahead in self.floor.open and ahead not in self.boxes:
            self.place = ahead
        return goal(set(self.boxes) == set(self.HOMES))

    def observe(self) -> tuple[float, ...]:
        return *xy(self.place), *xy(self.boxes[0]), *xy(self.boxes[1])

    def draw(self, canvas: Canvas) -> None:
        self.floor.draw(canvas)
        for home in self.HOMES:
            fill(canvas, home, GOAL)
        for box in self.boxes:
            canvas.box(box.real + 0.1, box.real + 0.9, box.imag + 0.1, box.imag + 0.9, THING)
        token(canvas, self.place, BODY)


class ArmButtonsEnv(SmallEnv):
    """Press two far buttons in order, with an arm of five joints. Pays 1, and ends, at the second.

    Does the agent move the arm's tip, when there are countless new poses that get it nowhere?
    """

    view = (-1.3, 1.3, -1.05, 1.05)
    JOINTS, SPEED, REACH = 5, 0.04, 0.12
    BUTTONS = 0.7 - 0.3j, -0.7 - 0.3j

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(-2, 2, self.JOINTS + 3), floats(-1, 1, self.JOINTS)

    def _pose(self, angles: list[float]) -> None:
        self.angles, self.ends, link = angles, [0j], 1j / self.JOINTS
        for angle in angles:
            link *= cmath.rect(1, angle)
            self.ends.append(self.ends[-1] + link)

    def start(self) -> None:
        self._pose(self.np_random.uniform(-0.05, 0.05, self.JOINTS).tolist())
        self.pressed = 0

    def move(self, action: list[float]) -> Outcome:
        turns = zip(self.angles, action, strict=True)
        self._pose([clamp(angle + self.SPEED * turn, math.pi / 2) for angle, turn in turns])
        self.pressed += abs(self.ends[-1] - self.BUTTONS[self.pressed > 0]) < self.REACH
        return goal(self.pressed > 1)

    def observe(self) -> tuple[float, ...]:
        return *self.angles, *xy(self.ends[-1]), self.pressed > 0

    def draw(self, canvas: Canvas) -> None:
        canvas.disc(xy(self.BUTTONS[0]), self.REACH, INK if self.pressed else THING)
        canvas.disc(xy(self.BUTTONS[1]), self.REACH, GOAL)
        canvas.line(map(xy, self.ends), INK, 5)
        for end in self.ends:
            canvas.disc(xy(end), 0.035, BODY)
