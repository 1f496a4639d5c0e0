"""Can the agent rock its way out of a valley when only the exit pays?"""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from surprise_envs.canvas import BODY, GOAL, INK, Canvas
from surprise_envs.classic.base import TIME_STEP, ClassicEnv, ClassicVectorEnv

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
    constants = {  # noqa: RUF012
        "dt": TIME_STEP,
        "wave": WAVE,
        "one": 1.0,
        "force_step": TIME_STEP / MASS,
        "gravity_step": TIME_STEP * GRAVITY,
        "bend_step": TIME_STEP * WAVE**2,
        "speed_kept": 1 - TIME_STEP * DAMPING,
        "left_goal": LEFT_GOAL,
        "right_goal": RIGHT_GOAL,
    }

    @staticmethod
    def initial_state(rng: np.random.Generator) -> list[float]:
        return [0.0, 2 * rng.random() - 1]

    @staticmethod
    def advance(k: SimpleNamespace, state: Any, force: Any) -> tuple[Any, Any, Any]:
        """A damped bead on the track y = 1 - cos(pi x / 2), by semi-implicit Euler."""
        x, x_dot = state
        phase = k.wave * x
        slope = k.wave * k.sin(phase)
        stretch = k.one + slope * slope  # (track length per unit of x) squared
        weight = k.gravity_step + k.bend_step * k.cos(phase) * x_dot * x_dot
        x_dot *= k.speed_kept
        x_dot += (k.force_step * force * k.sqrt(stretch) - slope * weight) / stretch
        x += k.dt * x_dot
        arrived = (x >= k.right_goal) | (x <= k.left_goal)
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
