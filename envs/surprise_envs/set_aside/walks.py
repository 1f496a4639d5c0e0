"""The set-aside tasks on a grid."""

import gymnasium as gym

from surprise_envs.canvas import BODY, DANGER, GOAL, INK, THING, WHITE, Canvas
from surprise_envs.small.base import HEADINGS, Outcome, SmallEnv, floats, goal, xy
from surprise_envs.small.floor import Floor, fill, token


class TollBridgeEnv(SmallEnv):
    """Pay a toll of 0.2 to cross a bridge, for a reward of 1 far beyond. Two berries on the near bank pay 0.05 each.

    Does the agent pass through a loss to see what lies behind it?
    """

    floor = Floor("........" + ("..." if y == 2 else "###") + "." * 16 for y in reversed(range(13)))
    view = floor.view
    BERRIES, BOOTH, TREASURE = (2 + 10j, 6 + 8j), 9 + 2j, 26 + 12j
    PAY = {BERRIES[0]: 0.05, BERRIES[1]: 0.05, BOOTH: -0.2}  # noqa: RUF012

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return floats(0, self.floor.width, 5), gym.spaces.Discrete(4)

    def start(self) -> None:
        self.place, self.left = 1 + 6j, set(self.PAY)

    def move(self, action: int) -> Outcome:
        self.place = self.floor.slide(self.place, HEADINGS[action])
        if self.place in self.left:
            self.left = self.left - {self.place}
            return self.PAY[self.place], False
        return goal(self.place == self.TREASURE)

    def observe(self) -> tuple[float, ...]:
        return *xy(self.place), *(square not in self.left for square in self.PAY)

    def draw(self, canvas: Canvas) -> None:
        self.floor.draw(canvas)
        fill(canvas, self.TREASURE, GOAL)
        for square in self.left:
            token(canvas, square, DANGER if square == self.BOOTH else THING)
        token(canvas, self.place, BODY)


class RemoteControlEnv(SmallEnv):
    """Walk to the centre of a spiral for a reward of 1. A fifth action shows four new random digits.

    Does the agent resist noise that it can cause anywhere, and that comes in discrete entries?
    """

    floor = Floor(
        [
            ".........",
            "########.",
            ".......#.",
            ".#####.#.",
            ".#...#.#.",
            ".#.###.#.",
            ".#.....#.",
            ".#######.",
            "." * 9,
        ]
    )
    view = (-0.3, 9.3, -0.3, 10.3)
    CENTRE, DIGITS = 4 + 4j, 4

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return gym.spaces.MultiDiscrete([9, 9] + [10] * self.DIGITS), gym.spaces.Discrete(5)

    def start(self) -> None:
        self.place, self.channel = 8j, [0] * self.DIGITS

    def move(self, action: int) -> Outcome:
        if action < len(HEADINGS):
            self.place = self.floor.slide(self.place, HEADINGS[action])
        else:
            self.channel = self.np_random.integers(10, size=self.DIGITS).tolist()
        return goal(self.place == self.CENTRE)

    def observe(self) -> tuple[float, ...]:
        return *xy(self.place), *self.channel

    def draw(self, canvas: Canvas) -> None:
        self.floor.draw(canvas)
        canvas.box(-1, 10, 9.3, 11, WHITE)
        canvas.text((4.5, 9.8), " ".join(map(str, self.channel)), INK)
        fill(canvas, self.CENTRE, GOAL)
        token(canvas, self.place, BODY)
