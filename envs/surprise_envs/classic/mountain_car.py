"""Can the agent rock its way out of a valley when only the exit pays?"""

import math
from types import ModuleType
from typing import Any

import numpy as np

from surprise_envs.classic.base import TIME_STEP, ClassicEnv, ClassicVectorEnv
from surprise_envs.classic.canvas import BODY, GOAL, INK, Canvas

MASS = 0.4
GRAVITY = 10.0
DAMPING = 0.7  # per second; stands in for the losses at the contacts of the original Box2D car
LEFT_GOAL, RIGHT_GOAL = -2.0, 0.6
WAVE = math.pi / 2


def height(x: float) -> float:
    return 1 - math.cos(WAVE * x)


class SparseMountainCarEnv(ClassicEnv):
    """Drive out of a valley with a weak engine. Pays 1, and ends, at x >= 0.6 or x <= -2."""

    max_force = 1.0
    state_size = 2
    view = (-2.3, 1.5, -0.25, 2.35)

    @staticmethod
    def initial_state(rng: np.random.Generator) -> np.ndarray:
        return np.array([0.0, rng.uniform(-1, 1)])

    @staticmethod
    def advance(xp: ModuleType, state: Any, force: Any) -> tuple[Any, Any, Any]:
        """A damped bead on the track y = 1 - cos(pi x / 2), by semi-implicit Euler."""
        x, x_dot = state
        slope = WAVE * xp.sin(WAVE * x)
        bend = WAVE * WAVE * xp.cos(WAVE * x)
        stretch = 1 + slope * slope  # (track length per unit of x) squared
        push = force / MASS * xp.sqrt(stretch) - slope * (GRAVITY + bend * x_dot * x_dot)
        x_dot = x_dot + TIME_STEP * (push / stretch - DAMPING * x_dot)
        x = x + TIME_STEP * x_dot
        arrived = (x >= RIGHT_GOAL) | (x <= LEFT_GOAL)
        return (x, x_dot), arrived, arrived

    def draw(self, canvas: Canvas) -> None:
        canvas.line([(x, height(x)) for x in np.linspace(*self.view[:2], 100)], INK, 3)
        for x in (LEFT_GOAL, RIGHT_GOAL):
            y = height(x)
            canvas.line([(x, y), (x, y + 0.32)], INK, 2)
            canvas.polygon([(x, y + 0.32), (x - 0.22, y + 0.24), (x, y + 0.16)], GOAL)
        x = self.state[0]
        canvas.disc((x, height(x)), 0.08, BODY)


class SparseMountainCarVectorEnv(ClassicVectorEnv):
    single_env_class = SparseMountainCarEnv
