"""Can the agent find a swing-up when early episodes never come near one?"""

import math
from types import ModuleType
from typing import Any

import numpy as np

from surprise_envs.classic.base import TIME_STEP, ClassicEnv, ClassicVectorEnv
from surprise_envs.classic.canvas import BODY, DANGER, GOAL, INK, Canvas

CART_MASS, POLE_MASS = 1.0, 0.1
POLE_LENGTH = 1.0
GRAVITY = 10.0
TRACK_END = 3.0
GOAL_COSINE = 0.8
# The original's Box2D joint loses energy at this step size, and the task is easier without that loss.
JOINT_LOSS = 0.375 * TIME_STEP**2

MASS = CART_MASS + POLE_MASS
ARM = POLE_LENGTH / 2
START_CENTRE = np.array([0.0, 0.0, math.pi, 0.0])
START_SPREAD = np.array([1.0, 2.0, 1.0, 3.0])


class SparseCartpoleSwingupEnv(ClassicEnv):
    """Swing a hanging pole up. Pays 1 a step while cos(angle) > 0.8, and ends at |x| > 3."""

    max_force = 10.0
    state_size = 4
    view = (-3.6, 3.6, -1.3, 1.3)

    @staticmethod
    def initial_state(rng: np.random.Generator) -> np.ndarray:
        return START_CENTRE + START_SPREAD * rng.uniform(-1, 1, 4)

    @staticmethod
    def advance(xp: ModuleType, state: Any, force: Any) -> tuple[Any, Any, Any]:
        """A uniform pole on a cart, by semi-implicit Euler. A positive angle leans toward -x."""
        x, x_dot, angle, rate = state
        sin, cos = xp.sin(angle), xp.cos(angle)
        drive = (force - POLE_MASS * ARM * rate * rate * sin) / MASS
        angular_acc = (GRAVITY * sin + cos * drive) / (ARM * 4 / 3 - ARM * POLE_MASS / MASS * cos * cos)
        x_dot = x_dot + TIME_STEP * (drive + POLE_MASS * ARM / MASS * angular_acc * cos)
        rate = rate + TIME_STEP * angular_acc
        rate = rate * (1 - JOINT_LOSS * rate * rate)
        x = x + TIME_STEP * x_dot
        angle = angle + TIME_STEP * rate
        distance = abs(x)
        rewarded = (xp.cos(angle) > GOAL_COSINE) & (distance <= TRACK_END)
        return (x, x_dot, angle, rate), rewarded, distance > TRACK_END

    def draw(self, canvas: Canvas) -> None:
        x, _, angle, _ = self.state

        def tip(lean: float) -> tuple[float, float]:
            return x - POLE_LENGTH * math.sin(lean), POLE_LENGTH * math.cos(lean)

        reach = math.acos(GOAL_COSINE)
        canvas.polygon([(x, 0), *map(tip, np.linspace(-reach, reach, 20))], GOAL)
        canvas.line([(-TRACK_END, 0), (TRACK_END, 0)], INK, 2)
        for end in (-TRACK_END, TRACK_END):
            canvas.line([(end, -0.2), (end, 0.2)], DANGER, 4)
        canvas.box(x - 0.25, x + 0.25, -0.12, 0.12, BODY)
        canvas.line([(x, 0), tip(angle)], INK, 6)


class SparseCartpoleSwingupVectorEnv(ClassicVectorEnv):
    single_env_class = SparseCartpoleSwingupEnv
