"""The set-aside tasks with continuous actions."""

import cmath
import math

import gymnasium as gym
import numpy as np

from surprise_envs.canvas import BODY, DANGER, GOAL, INK, THING, WHITE, Canvas, Colour
from surprise_envs.small.base import UNBOUNDED, Outcome, SmallEnv, clamp, floats, goal, xy


def _arc(canvas: Canvas, radius: float, first: float, last: float, colour: Colour) -> None:
    canvas.line([xy(cmath.rect(radius, angle)) for angle in np.linspace(first, last, 90)], colour, 5)


class OrbitEnv(SmallEnv):
    """Raise a satellite's orbit with a weak thruster. Pays 1, and ends, at 2.5 times the first radius.

    Can the agent gain energy, when a push in any fixed direction cancels over each turn?
    """

    view = (-2.8, 2.8, -2.8, 2.8)
    TIME_STEP, THRUST, PLANET, HIGH = 0.1, 0.02, 0.4, 2.5

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(-UNBOUNDED, UNBOUNDED, 4), floats(-1, 1, 2)

    def start(self) -> None:
        self.place = cmath.rect(1, self.np_random.uniform(-0.1, 0.1))
        self.velocity = 1j * self.place

    def move(self, action: list[float]) -> Outcome:
        gravity = -self.place / abs(self.place) ** 3
        self.velocity += self.TIME_STEP * (gravity + self.THRUST * complex(action[0], action[1]))
        self.place += self.TIME_STEP * self.velocity
        return goal(abs(self.place) >= self.HIGH) if abs(self.place) > self.PLANET else (0.0, True)

    def observe(self) -> tuple[float, ...]:
        return *xy(self.place), *xy(self.velocity)

    def draw(self, canvas: Canvas) -> None:
        _arc(canvas, self.HIGH, 0, math.tau, GOAL)
        canvas.disc((0, 0), self.PLANET, DANGER)
        canvas.disc(xy(self.place), 0.07, BODY)


class RingsEnv(SmallEnv):
    """Steer a robot out of three round walls, each with one gap. Pays 1, and ends, outside the last.

    Does the agent solve a maze that no axis follows, with a heading to manage?
    """

    view = (-3.4, 3.4, -3.4, 3.4)
    GAPS = 0.0, math.pi, math.pi / 2  # their directions, in the walls of radius 1, 2 and 3
    HALF_GAP, SPEED, TURN = 0.35, 0.15, 0.4

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(-4, 4, 4), floats(-1, 1, 2)

    def start(self) -> None:
        self.place, self.heading = 0j, cmath.rect(1, self.np_random.uniform(0, math.tau))

    def move(self, action: list[float]) -> Outcome:
        self.heading *= cmath.rect(1, self.TURN * action[1])
        ahead = self.place + self.SPEED * action[0] * self.heading
        inner, outer = sorted([int(abs(self.place)), int(abs(ahead))])
        if inner == outer or abs(ahead - cmath.rect(outer, self.GAPS[min(inner, 2)])) < self.HALF_GAP:
            self.place = ahead
        return goal(abs(self.place) >= len(self.GAPS))

    def observe(self) -> tuple[float, ...]:
        return *xy(self.place), *xy(self.heading)

    def draw(self, canvas: Canvas) -> None:
        canvas.box(*self.view, GOAL)
        canvas.disc((0, 0), len(self.GAPS), WHITE)
        for radius, gap in enumerate(self.GAPS, 1):
            _arc(canvas, radius, gap + self.HALF_GAP / radius, gap + math.tau - self.HALF_GAP / radius, INK)
        canvas.disc(xy(self.place), 0.1, BODY)
        canvas.line([xy(self.place), xy(self.place + 0.25 * self.heading)], BODY, 4)


class CraneEnv(SmallEnv):
    """Lift a crate over a wall with a magnet. Pays 1, and ends, when it is set down far on the other side.

    Does the agent go back over old ground once it carries something? A crate that hits the wall drops.
    """

    view = (-1.15, 1.15, -0.1, 1.15)
    SPEED, REACH, WALL, BAY = 0.04, 0.08, 0.6, -0.6

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(-1, 1, 5), floats(-1, 1, 2)

    def start(self) -> None:
        self.magnet, self.crate, self.held = complex(self.np_random.uniform(-0.4, -0.2), 0.8), 0.7 + 0j, False

    def move(self, action: list[float]) -> Outcome:
        x, y = xy(self.magnet + self.SPEED * complex(action[0], action[1]))
        if abs(x) > 0.05 or y > self.WALL:
            self.magnet = complex(clamp(x, 1), min(max(y, 0), 1))
            self.held = self.held or abs(self.magnet - self.crate) < self.REACH
        elif self.held:
            self.held, self.crate = False, complex(math.copysign(0.15, self.magnet.real))
        if self.held:
            self.crate = self.magnet
        return goal(self.crate.real < self.BAY and self.crate.imag < self.REACH)

    def observe(self) -> tuple[float, ...]:
        return *xy(self.magnet), *xy(self.crate), self.held

    def draw(self, canvas: Canvas) -> None:
        (x, y), (across, up) = xy(self.magnet), xy(self.crate)
        canvas.box(-1.2, 1.2, -0.2, 0, INK)
        canvas.box(-1.2, self.BAY, -0.2, 0, GOAL)
        canvas.box(-0.05, 0.05, 0, self.WALL, INK)
        canvas.box(across - 0.05, across + 0.05, up, up + 0.1, THING)
        canvas.line([(x, 1.2), (x, y + 0.1)], INK, 2)
        canvas.disc((x, y + 0.1), 0.04, BODY)
