"""Two of the small tasks, seen as grey images."""

import gymnasium as gym
import numpy as np

from surprise_envs.canvas import Canvas
from surprise_envs.small.base import floats
from surprise_envs.small.mazes import SMazeEnv
from surprise_envs.small.objects import PuckEnv

SIDE = 40
AGENT, OBJECT, BACKDROP = 255, 160, 80  # shades


def _spaces() -> tuple[gym.Space, gym.Space]:
    return gym.spaces.Box(0, 255, (SIDE, SIDE, 1), np.uint8), floats(-1, 1, 2)


def _stamp(image: np.ndarray, point: complex, shade: int) -> None:
    """A square of 4 pixels a side, about a point that is given in pixels from the bottom left."""
    row, column = round(SIDE - point.imag), round(point.real)
    image[max(row - 2, 0) : row + 2, max(column - 2, 0) : column + 2] = shade


def _show(canvas: Canvas, image: np.ndarray) -> None:
    for (row, column), shade in np.ndenumerate(image[::-1, :, 0]):
        canvas.box(column, column + 1, row, row + 1, (shade, shade, shade))


class PixelMazeEnv(SMazeEnv):
    """The SMaze, seen from above in 40 by 40 pixels.

    Can the agent tell new places from old in an image?
    """

    view = (0, SIDE, 0, SIDE)
    SCALE = SIDE // SMazeEnv.floor.height
    _walls = np.array([[complex(x, y) not in SMazeEnv.floor.open for x in range(5)] for y in reversed(range(5))])
    _backdrop = np.kron(_walls, np.full((SCALE, SCALE), BACKDROP, np.uint8))[..., None]

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return _spaces()

    def observe(self) -> np.ndarray:
        _stamp(image := self._backdrop.copy(), self.SCALE * self.place, AGENT)
        return image

    def draw(self, canvas: Canvas) -> None:
        _show(canvas, self.observe())


class PixelPuckEnv(PuckEnv):
    """The Puck, seen in 40 by 40 pixels before a background that flickers at every step.

    Can the agent find what it controls when every pixel is noisy?
    """

    view = (0, SIDE, 0, SIDE)
    SCALE, CENTRE = 16, (1 + 1j) * SIDE / 2

    def spaces(self) -> tuple[gym.Space, gym.Space]:
        return _spaces()

    def observe(self) -> np.ndarray:
        self._image = self.np_random.integers(BACKDROP, size=(SIDE, SIDE, 1), dtype=np.uint8)
        _stamp(self._image, self.CENTRE + self.SCALE * self.puck, OBJECT)
        _stamp(self._image, self.CENTRE + self.SCALE * self.hand, AGENT)
        return self._image

    def draw(self, canvas: Canvas) -> None:
        _show(canvas, self._image)
