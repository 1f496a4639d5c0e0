"""Rendering for the tasks that draw themselves on a canvas."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium as gym

from surprise_envs.canvas import Canvas


class DrawnEnv(gym.Env, ABC):
    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 20}  # noqa: RUF012
    view: tuple[float, float, float, float]  # left, right, bottom, top

    def __init__(self, render_mode: str | None = None) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode must be 'human', 'rgb_array' or None, got {render_mode!r}.")
        self.render_mode = render_mode
        self._canvas: Canvas | None = None

    @abstractmethod
    def draw(self, canvas: Canvas) -> None:
        """Draw the present state and the goal."""

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self._canvas is None:
            self._canvas = Canvas(*self.view)
        self._canvas.clear()
        self.draw(self._canvas)
        if self.render_mode == "human":
            self._canvas.show(self.metadata["render_fps"])
            return None
        return self._canvas.pixels()

    def close(self) -> None:
        if self._canvas is not None and self.render_mode == "human":
            self._canvas.close_window()
        self._canvas = None
