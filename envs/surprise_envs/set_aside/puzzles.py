"""The set-aside tasks in which each action means something else in each state."""

import gymnasium as gym

from surprise_envs.canvas import BODY, DANGER, GOAL, INK, PALE, Canvas
from surprise_envs.small.base import Outcome, SmallEnv, floats, goal
from surprise_envs.small.floor import fill, token


class InchwormEnv(SmallEnv):
    """Crawl 30 units by stretching, shrinking and changing which end grips. Pays 1, and ends, on arrival.

    Can the agent find a gait, when random actions only rock it to and fro?
    """

    LONGEST, BEHIND, FINISH = 3, -10, 30
    view = (BEHIND - 1, FINISH + 6, -1, 4)

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(self.BEHIND, self.FINISH + self.LONGEST, 3), gym.spaces.Discrete(3)  # shrink, change, stretch

    def start(self) -> None:
        self.tail, self.length, self.head_grips = 0, 0, False

    def move(self, action: int) -> Outcome:
        growth = action - 1
        tail = self.tail - growth * self.head_grips
        if not growth:
            self.head_grips = not self.head_grips
        elif 0 <= self.length + growth <= self.LONGEST and tail >= self.BEHIND:
            self.tail, self.length = tail, self.length + growth
        return goal(self.tail >= self.FINISH)

    def observe(self) -> tuple[int, ...]:
        return self.tail, self.length, self.head_grips

    def draw(self, canvas: Canvas) -> None:
        head = self.tail + self.length + 1
        canvas.box(self.BEHIND - 1, self.FINISH, -2, 0, INK)
        canvas.box(self.FINISH, self.FINISH + 6, -2, 0, GOAL)
        canvas.line([(self.tail, 0), ((self.tail + head) / 2, 2.5 - 0.6 * self.length), (head, 0)], BODY, 5)
        canvas.disc((head if self.head_grips else self.tail, 0), 0.35, DANGER)


class JugsEnv(SmallEnv):
    """Measure 1 litre with jugs of 9 and 11, which takes 16 moves. Pays 1, and ends, when either holds it.

    Does the agent keep hard-won progress, when filling or emptying the wrong jug undoes it?
    """

    SIZES = 9, 11
    view = (-6, 18, -1, 12)

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        # Each jug can be filled, emptied, or poured into the other.
        return gym.spaces.MultiDiscrete([size + 1 for size in self.SIZES]), gym.spaces.Discrete(6)

    def start(self) -> None:
        self.litres = [0, 0]

    def move(self, action: int) -> Outcome:
        (verb, jug), litres = divmod(action, 2), self.litres.copy()
        poured = min(litres[jug], self.SIZES[1 - jug] - litres[1 - jug]) if verb == 2 else 0
        litres[jug] = (self.SIZES[jug], 0, litres[jug] - poured)[verb]
        litres[1 - jug] += poured
        self.litres = litres
        return goal(1 in litres)

    def observe(self) -> list[int]:
        return self.litres

    def draw(self, canvas: Canvas) -> None:
        for left, size, litres in zip((0, 7), self.SIZES, self.litres, strict=True):
            canvas.box(left, left + 5, 0, litres, BODY)
            canvas.line([(left, 1), (left + 5, 1)], GOAL, 3)
            canvas.line([(left, size), (left, 0), (left + 5, 0), (left + 5, size)], INK, 4)


class TrafficEnv(SmallEnv):
    """Cross 18 lanes of regular traffic. Pays 1, and ends, on the far side. Being hit ends the episode too.

    Can the agent learn when to wait, if the same step is safe at one moment and fatal at the next?
    """

    LANES, CYCLE = 18, 12
    # Each lane's steps from car to car, and the time at which one arrives. A car takes two steps to pass.
    PERIODS = 4, 6, 4, 12, 6, 4, 6, 4, 12, 4, 6, 6, 4, 12, 6, 4, 4, 6
    ARRIVALS = 0, 2, 2, 9, 0, 2, 3, 3, 8, 3, 5, 4, 1, 10, 3, 3, 0, 1
    view = (-11, 12, 0, LANES + 2)

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return gym.spaces.MultiDiscrete([self.LANES + 2, self.CYCLE]), gym.spaces.Discrete(3)  # back, wait, on

    def _car(self, lane: int, time: int) -> bool:
        return 0 < lane <= self.LANES and (time - self.ARRIVALS[lane - 1]) % self.PERIODS[lane - 1] < 2

    def start(self) -> None:
        self.lane, self.time = 0, int(self.np_random.integers(self.CYCLE))

    def move(self, action: int) -> Outcome:
        self.lane, self.time = min(max(self.lane + action - 1, 0), self.LANES + 1), (self.time + 1) % self.CYCLE
        return (0.0, True) if self._car(self.lane, self.time) else goal(self.lane > self.LANES)

    def observe(self) -> tuple[int, int]:
        return self.lane, self.time

    def draw(self, canvas: Canvas) -> None:
        canvas.box(-11, 12, 1, self.LANES + 1, PALE)
        canvas.box(-11, 12, self.LANES + 1, self.LANES + 3, GOAL)
        for lane in range(1, self.LANES + 1):
            for x in range(-11, 12):
                if self._car(lane, self.time - x):
                    fill(canvas, complex(x, lane), DANGER)
        token(canvas, complex(0, self.lane), BODY)
