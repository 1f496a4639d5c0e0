"""Walls on a grid of unit squares."""

import math
from collections.abc import Iterable

from surprise_envs.canvas import INK, WHITE, Canvas, Colour

MIDDLE = 0.5 + 0.5j  # of a square, from the corner that names it


def fill(canvas: Canvas, square: complex, colour: Colour) -> None:
    canvas.box(square.real, square.real + 1, square.imag, square.imag + 1, colour)


def token(canvas: Canvas, square: complex, colour: Colour, radius: float = 0.4) -> None:
    canvas.disc((square.real + 0.5, square.imag + 0.5), radius, colour)


class Floor:
    """Made from rows of text, top first, in which # is a wall. Square 0 is at the bottom left."""

    def __init__(self, rows: Iterable[str]) -> None:
        marks = {complex(x, y): mark for y, row in enumerate(list(rows)[::-1]) for x, mark in enumerate(row)}
        self.squares = [square for square, mark in marks.items() if mark != "#"]
        self.open = frozenset(self.squares)
        self.width, self.height = (int(size) + 1 for size in max((square.real, square.imag) for square in marks))
        self.view = -0.3, self.width + 0.3, -0.3, self.height + 0.3

    def allows(self, point: complex) -> bool:
        return complex(math.floor(point.real), math.floor(point.imag)) in self.open

    def slide(self, point: complex, shift: complex) -> complex:
        """Where a point ends up. Each of the shift's two components is dropped if it would enter a wall."""
        for part in (shift.real, shift.imag * 1j):
            if self.allows(point + part):
                point += part
        return point

    def draw(self, canvas: Canvas) -> None:
        canvas.box(-1, self.width + 1, -1, self.height + 1, INK)
        for square in self.squares:
            fill(canvas, square, WHITE)
