"""The transitions so far, which every fit draws on."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from surprise_wrappers.encoding.transitions import Layout, Transitions
from surprise_wrappers.models.budget import Budget
from surprise_wrappers.models.formula import SLICE_VALUES
from surprise_wrappers.models.memory import MEMORIES
from surprise_wrappers.models.staging import Staging
from surprise_wrappers.models.units import Moments
from surprise_wrappers.options import Settings
from surprise_wrappers.support.archive import Refused
from surprise_wrappers.support.state import checked, require


class History:
    """What ``Bonus.fit`` is given. Its transitions are NumPy arrays in the env's units, with the flat fields only."""

    recent: Transitions
    """Those since the last fit. They are overwritten once the fit is over."""

    recoded = False
    """Whether a learned encoder has changed since the last fit, so that older statistics of the entries are void."""

    def __init__(
        self, layout: Layout, settings: Settings, budget: Budget, num_envs: int, rng: np.random.Generator
    ) -> None:
        self.layout, self.budget, self._settings, self._rng = layout, budget, settings, rng
        self.waiting = Staging(budget.train_freq + num_envs, layout.width, layout.dtype)
        self.recent = Transitions(layout, self.waiting.rows)
        self.memory = MEMORIES[settings.replay](budget.buffer_size, layout.width)
        self.moments = Moments(layout)
        self.slice_rows = max(1, SLICE_VALUES // layout.width)

    def minibatches(self, count: int | None = None) -> Iterator[Transitions]:
        """Uniform samples of ``batch_size`` transitions from the memory: by default ``gradient_steps`` of them."""
        count = self._settings.gradient_steps if count is None else count
        for rows, _ in self.memory.uniform_draws(self._rng, count, self.budget.batch_size):
            yield self.transitions(rows)

    def stored(self, newest: int | None = None) -> Iterator[Transitions]:
        """The memory, or so many of its newest transitions, in slices and oldest first. It includes ``recent``."""
        ages = np.arange(len(self.memory))[-(newest or 0) :]
        for start in range(0, len(ages), self.slice_rows):
            yield self.transitions(self.memory.take(ages[start : start + self.slice_rows]))

    def latest(self, count: int) -> Transitions:
        """Up to so many: the newest, or an even sample of ``recent`` if that holds over twice as many."""
        rows = self.recent.rows
        if len(rows) < min(count, len(self.memory)):
            return self.transitions(self.memory.take(np.arange(len(self.memory))[-count:]))
        # Steps of many envs come in turn, so the newest alone would show a single moment of their episodes.
        return Transitions(
            self.layout, rows[np.arange(count) * len(rows) // count] if len(rows) > 2 * count else rows[-count:]
        )

    def transitions(self, stored_rows: np.ndarray) -> Transitions:
        return Transitions(self.layout, stored_rows + self.moments.origin)

    def store_waiting(self) -> None:
        """The rows that wait become ``recent``, and go into the moments and the memory."""
        rows = self.recent.rows = self.waiting.rows
        self.waiting.clear()
        for start in range(0, len(rows), self.slice_rows):
            self.memory.add(self.moments.add(rows[start : start + self.slice_rows]))

    def state_dict(self, max_row_bytes: int | None = None) -> dict[str, Any]:
        """Everything, or an even sample of the transitions that fits in ``max_row_bytes``."""
        waiting, ages = self.waiting.rows, np.arange(len(self.memory))
        if max_row_bytes is not None:
            waiting = waiting[max(0, len(waiting) - max_row_bytes // 2 // (self.layout.width * waiting.itemsize)) :]
            room = (max_row_bytes - waiting.nbytes) // (4 * self.layout.width + self.memory.extra_row_bytes)
            ages = np.linspace(0, len(ages) - 1, min(len(ages), room)).round().astype(int)
        return {"waiting": waiting, "memory": self.memory.state_of(ages), "moments": self.moments.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if (held := len(state["memory"]["rows"])) > self.memory.capacity:
            if self._settings.buffer_size:
                room = f"this wrapper has room for {self.memory.capacity:,}"
                raise Refused(f"holds {held:,} transitions, but {room}. Raise buffer_size.")
            # The default size depends on the number of envs, and the file is known to fit in max_memory.
            self.memory = type(self.memory)(held, self.layout.width)
        self.waiting.add(checked("waiting", state["waiting"], self.waiting.rows))
        self.memory.load_state_dict(state["memory"])
        self.moments.load_state_dict(state["moments"])
        require(self.moments.count >= held and (self.moments.squares >= 0).all(), "its moments are impossible")
