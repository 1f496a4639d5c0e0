"""Can the agent build up a swing over many periods, when only the top pays?"""

import cmath
import math

import gymnasium as gym

from surprise_envs.canvas import BODY, GOAL, INK, Canvas
from surprise_envs.small.base import Outcome, SmallEnv, clamp, floats, xy

TIME_STEP, GRAVITY, MOTOR, TOP_SPEED = 0.05, 15.0, 1.8, 8.0
UPRIGHT = 0.9


class SparsePendulumEnv(SmallEnv):
    """Swing a pendulum up with a weak motor. Pays 1 a step while cos(angle) > 0.9."""

    view = (-1.8, 1.8, -1.25, 1.25)

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(-TOP_SPEED, TOP_SPEED, 3), floats(-1, 1, 1)

    def start(self) -> None:
        tilt, self.speed = self.np_random.uniform(-0.1, 0.1, 2).tolist()
        self.angle = math.pi + tilt  # from upright

    def move(self, action: list[float]) -> Outcome:
        self.speed = clamp(self.speed + TIME_STEP * (GRAVITY * math.sin(self.angle) + MOTOR * action[0]), TOP_SPEED)
        self.angle += TIME_STEP * self.speed
        return float(math.cos(self.angle) > UPRIGHT), False

    def observe(self) -> tuple[float, ...]:
        return math.cos(self.angle), math.sin(self.angle), self.speed

    def draw(self, canvas: Canvas) -> None:
        bob = xy(1j * cmath.exp(1j * self.angle))
        canvas.line([xy(1.15j * cmath.exp(0.2j * k * math.acos(UPRIGHT))) for k in range(-5, 6)], GOAL, 8)
        canvas.line([(0, 0), bob], INK, 5)
        canvas.disc(bob, 0.1, BODY)
