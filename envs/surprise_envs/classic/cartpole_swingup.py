"""Can the agent find a swing-up when early episodes never come near one?"""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from surprise_envs.canvas import BODY, DANGER, GOAL, INK, Canvas
from surprise_envs.classic.base import TIME_STEP, ClassicEnv, ClassicVectorEnv

CART_MASS, POLE_MASS = 1.0, 0.1
POLE_LENGTH = 1.0
GRAVITY = 10.0
TRACK_END = 3.0
GOAL_COSINE = 0.8

MASS = CART_MASS + POLE_MASS
ARM = POLE_LENGTH / 2


class SparseCartpoleSwingupEnv(ClassicEnv):
    """Swing a hanging pole up. Pays 1 a step while cos(angle) > 0.8, and ends at |x| > 3."""

    max_force = 10.0
    state_size = 4
    view = (-3.6, 3.6, -1.3, 1.3)
    constants = {  # noqa: RUF012
        "dt": TIME_STEP,
        "force_step": TIME_STEP / MASS,
        "gravity_step": TIME_STEP * GRAVITY,
        "coupling": POLE_MASS * ARM / MASS,
        "coupling_step": TIME_STEP * POLE_MASS * ARM / MASS,
        "inertia": ARM * 4 / 3,
        # The original's Box2D joint loses energy at this step size, and the task is easier without that.
        "joint_loss": 0.375 * TIME_STEP**2,
        "goal_cosine": GOAL_COSINE,
        "track_end": TRACK_END,
    }

    @staticmethod
    def initial_state(rng: np.random.Generator) -> list[float]:
        x, x_dot, angle, rate = rng.random(4).tolist()
        return [2 * x - 1, 4 * x_dot - 2, 2 * angle + (math.pi - 1), 6 * rate - 3]

    @staticmethod
    def advance(k: SimpleNamespace, state: Any, force: Any) -> tuple[Any, Any, Any]:
        """A uniform pole on a cart, by semi-implicit Euler. A positive angle leans toward -x."""
        x, x_dot, angle, rate = state
        sin, cos = k.sin(angle), k.cos(angle)
        lever = k.coupling * cos
        push = k.force_step * force - k.coupling_step * sin * rate * rate
        spin = (k.gravity_step * sin + cos * push) / (k.inertia - lever * cos)
        x_dot += push
        x_dot += lever * spin
        rate += spin
        rate -= k.joint_loss * rate * rate * rate
        x += k.dt * x_dot
        angle += k.dt * rate
        fallen_off = abs(x) > k.track_end
        upright = k.cos(angle) > k.goal_cosine
        return (x, x_dot, angle, rate), upright > fallen_off, fallen_off  # for truth values, > is "and not"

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
