"""Drawing in world coordinates, with y pointing up."""

from collections.abc import Iterable

import numpy as np

Point = tuple[float, float]
Colour = tuple[int, int, int]

GOAL: Colour = (70, 190, 100)
INK: Colour = (50, 55, 65)
BODY: Colour = (60, 110, 200)
DANGER: Colour = (210, 70, 60)
THING: Colour = (235, 170, 50)
PALE: Colour = (220, 224, 230)
WHITE: Colour = (255, 255, 255)
WIDTH = 608  # video encoders want multiples of 16


class Canvas:
    """A pygame surface that shows the given rectangle of the world."""

    def __init__(self, left: float, right: float, bottom: float, top: float) -> None:
        import pygame  # slow to import, and most runs never draw

        self._pygame = pygame
        self._left, self._top = left, top
        self._scale = WIDTH / (right - left)
        self._surface = pygame.Surface((WIDTH, 16 * round((top - bottom) * self._scale / 16)))
        self._clock = pygame.time.Clock()

    def _pixel(self, point: Point) -> Point:
        return (point[0] - self._left) * self._scale, (self._top - point[1]) * self._scale

    def clear(self) -> None:
        self._surface.fill("white")

    def line(self, points: Iterable[Point], colour: Colour, width: int) -> None:
        self._pygame.draw.lines(self._surface, colour, False, [self._pixel(p) for p in points], width)

    def polygon(self, points: Iterable[Point], colour: Colour) -> None:
        self._pygame.draw.polygon(self._surface, colour, [self._pixel(p) for p in points])

    def box(self, left: float, right: float, bottom: float, top: float, colour: Colour) -> None:
        self.polygon([(left, bottom), (right, bottom), (right, top), (left, top)], colour)

    def disc(self, centre: Point, radius: float, colour: Colour) -> None:
        self._pygame.draw.circle(self._surface, colour, self._pixel(centre), radius * self._scale)

    def text(self, centre: Point, words: str, colour: Colour) -> None:
        self._pygame.font.init()
        label = self._pygame.font.Font(None, 23).render(words, True, colour)
        self._surface.blit(label, label.get_rect(center=self._pixel(centre)))

    def pixels(self) -> np.ndarray:
        """The picture as (height, width, 3) bytes."""
        return self._pygame.surfarray.array3d(self._surface).transpose(1, 0, 2).copy()

    def show(self, fps: int) -> None:
        display = self._pygame.display
        window = display.get_surface() or display.set_mode(self._surface.get_size())
        window.blit(self._surface, (0, 0))
        self._pygame.event.pump()
        self._clock.tick(fps)
        display.flip()

    def close_window(self) -> None:
        self._pygame.display.quit()
