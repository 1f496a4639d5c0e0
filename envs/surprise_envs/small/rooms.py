"""Four rooms on a grid, with the goal in the far corner, and something to mislead the agent on its way."""

from collections.abc import Collection

import gymnasium as gym

from surprise_envs.canvas import BODY, DANGER, GOAL, THING, Canvas
from surprise_envs.small.base import HEADINGS, UNBOUNDED, Outcome, SmallEnv, floats, goal, xy
from surprise_envs.small.floor import Floor, fill, token

SIDE, WALL, CORNER = 21, 10, 20 + 20j
LAST_DOORS = 17 + 10j, 10 + 16j
DOORS = 3 + 10j, 10 + 4j, *LAST_DOORS
FLOOR = Floor(
    "".join("#" if WALL in (x, y) and complex(x, y) not in DOORS else "." for x in range(SIDE))
    for y in reversed(range(SIDE))
)
CRUMB = 0.1


def walk(place: complex, action: int, shut: Collection[complex] = ()) -> complex:
    ahead = place + HEADINGS[action]
    return ahead if ahead in FLOOR.open and ahead not in shut else place


class RoomsEnv(SmallEnv):
    view = FLOOR.view
    size = 2  # of the observation, which starts with the agent's x and y

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(0, SIDE - 1, self.size), gym.spaces.Discrete(4)

    def start(self) -> None:
        self.place = 0j

    def move(self, action: int) -> Outcome:
        self.place = walk(self.place, action)
        return goal(self.place == CORNER)

    def observe(self) -> tuple[float, ...]:
        return xy(self.place)

    def marks(self, canvas: Canvas) -> None:
        """Draw what the task adds to the rooms."""

    def draw(self, canvas: Canvas) -> None:
        FLOOR.draw(canvas)
        fill(canvas, CORNER, GOAL)
        self.marks(canvas)
        token(canvas, self.place, BODY)


class DecoyEnv(RoomsEnv):
    """Cross four rooms for a reward of 1. A square near the start pays 0.1, and ends the episode too.

    Does the agent keep looking once it has found a small reward?
    """

    DECOY = 2 + 5j

    def move(self, action: int) -> Outcome:
        outcome = super().move(action)
        return (CRUMB, True) if self.place == self.DECOY else outcome

    def marks(self, canvas: Canvas) -> None:
        fill(canvas, self.DECOY, THING)


class StagesEnv(RoomsEnv):
    """Pick up a coin and a key for 0.1 each. The key opens the last of four rooms, whose corner pays 1.

    Does the agent take small rewards as steps on the way, and not as the end?
    """

    size = 4
    COIN, KEY = 7 + 2j, 1 + 19j

    def start(self) -> None:
        super().start()
        self.left = {self.COIN, self.KEY}

    def move(self, action: int) -> Outcome:
        self.place = walk(self.place, action, LAST_DOORS if self.KEY in self.left else ())
        if self.place in self.left:
            self.left = self.left - {self.place}
            return CRUMB, False
        return goal(self.place == CORNER)

    def observe(self) -> tuple[float, ...]:
        return *xy(self.place), self.COIN not in self.left, self.KEY not in self.left

    def marks(self, canvas: Canvas) -> None:
        for square in self.left:
            token(canvas, square, THING)
        for door in LAST_DOORS if self.KEY in self.left else ():
            fill(canvas, door, DANGER)


class NoisyRoomsEnv(RoomsEnv):
    """Cross four rooms for a reward of 1, while also seeing a clock, 8 drifting values and 8 of white noise.

    Can the agent ignore entries that are new at every step whatever it does?
    """

    NOISES, DRIFT = 8, 0.1

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(-UNBOUNDED, UNBOUNDED, 3 + 2 * self.NOISES), gym.spaces.Discrete(4)

    def start(self) -> None:
        super().start()
        self.clock, self.drift = 0, self.np_random.normal(0, self.DRIFT, self.NOISES)

    def move(self, action: int) -> Outcome:
        self.clock, self.drift = self.clock + 1, self.drift + self.np_random.normal(0, self.DRIFT, self.NOISES)
        return super().move(action)

    def observe(self) -> tuple[float, ...]:
        white = self.np_random.standard_normal(self.NOISES)
        return *xy(self.place), self.clock, *self.drift.tolist(), *white.tolist()


class CrowdedRoomsEnv(RoomsEnv):
    """Cross four rooms for a reward of 1, while also seeing four others who wander at random and block nobody.

    Can the agent tell its own movement from movement of the same kind that it does not cause?
    """

    size = 10

    def start(self) -> None:
        super().start()
        self.others = [FLOOR.squares[index] for index in self.np_random.integers(len(FLOOR.squares), size=4)]

    def move(self, action: int) -> Outcome:
        turns = self.np_random.random(len(self.others)).tolist()
        self.others = [walk(other, int(4 * turn)) for other, turn in zip(self.others, turns, strict=True)]
        return super().move(action)

    def observe(self) -> tuple[float, ...]:
        return tuple(value for place in (self.place, *self.others) for value in xy(place))

    def marks(self, canvas: Canvas) -> None:
        for other in self.others:
            token(canvas, other, THING)
