"""The Playroom as text and as a picture. ``rows`` names what each cell shows, and ``tools`` holds cells."""

from collections.abc import Mapping, Sequence

import numpy as np

from surprise_envs.canvas import BODY, DANGER, GOAL, INK, Canvas

Rows = Sequence[Sequence[str]]
Tools = Mapping[str, tuple[int, int]]

_COLOURS = {
    "ball": (240, 140, 40),
    "monkey": (150, 100, 60),
    "bell": (230, 190, 30),
    "switch": GOAL,
    "blue": BODY,
    "red": DANGER,
    "grey": (150, 150, 150),
}
_CORNERS = {"eye": (0.2, 0.87), "hand": (0.78, 0.87), "marker": (0.5, 0.12)}


def _status(light: bool, music: bool, events: Sequence[str]) -> str:
    sounds = [text for event, text in [("bell", "the bell rings"), ("monkey", "the monkey cries")] if event in events]
    return ", ".join([f"light {'on' if light else 'off'}", f"music {'on' if music else 'off'}", *sounds])


def as_text(rows: Rows, tools: Tools, light: bool, music: bool, events: Sequence[str]) -> str:
    cells = [["." if thing == "nothing" else thing for thing in row] for row in rows]
    for tool, (row, column) in tools.items():
        cells[row][column] += tool[0].upper()
    lines = ["".join(f"{cell:10}" for cell in row).rstrip() for row in cells]
    return "\n".join([*lines, f"{_status(light, music, events)} (E eye, H hand, M marker)", ""])


def draw(rows: Rows, tools: Tools, light: bool, music: bool, events: Sequence[str]) -> np.ndarray:
    size = len(rows)
    canvas, ink = Canvas(0, size, -0.4, size), INK if light else (240, 240, 240)
    canvas.clear()
    for row, things in enumerate(rows):
        for x, thing in enumerate(things):
            y = size - 1 - row
            canvas.box(x + 0.02, x + 0.98, y + 0.02, y + 0.98, (240, 236, 225) if light else INK)
            if thing in ("ball", "monkey", "bell"):
                canvas.disc((x + 0.5, y + 0.5), 0.28, _COLOURS[thing])
            elif thing != "nothing":
                canvas.box(x + 0.24, x + 0.76, y + 0.24, y + 0.76, _COLOURS[thing])
            if thing != "nothing":
                canvas.text((x + 0.5, y + 0.5), thing, (0, 0, 0))
    for tool, (row, column) in tools.items():
        canvas.text((column + _CORNERS[tool][0], size - 1 - row + _CORNERS[tool][1]), tool, ink)
    canvas.text((size / 2, -0.2), _status(light, music, events), INK)
    return canvas.pixels()
