"""A first-in, first-out store of rows."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from surprise_wrappers.replay.sampler import PrioritySampler
from surprise_wrappers.support.state import checked, require

Draw = tuple[np.ndarray, np.ndarray | None]  # rows, and their importance weights if they have any


class Memory:
    """Holds the newest ``capacity`` rows as float32. Its storage grows as it fills.

    A row's age is its place in the order of arrival, where 0 is the oldest one held.
    """

    extra_row_bytes = 0

    def __init__(self, capacity: int, width: int) -> None:
        self.capacity = capacity
        self._rows = np.empty((0, width), np.float32)
        self._size = 0
        self.head = 0  # where in the storage the next row goes

    def __len__(self) -> int:
        return self._size

    def add(self, rows: np.ndarray) -> None:
        new = rows[-self.capacity :]
        needed = min(self._size + len(new), self.capacity)
        if needed > len(self._rows):
            # The last growth starts from at most half the capacity, which bounds the passing copy.
            size = 8 * needed if 16 * needed <= self.capacity else self.capacity
            grown = np.empty((size, self._rows.shape[1]), np.float32)
            grown[: self._size] = self._rows[: self._size]
            self._rows = grown
        fits = min(len(new), self.capacity - self.head)
        self._rows[self.head : self.head + fits] = new[:fits]
        self._rows[: len(new) - fits] = new[fits:]
        self._size, self.head = needed, (self.head + len(new)) % self.capacity

    def _places(self, ages: np.ndarray) -> np.ndarray:
        return (ages + (self.head - self._size)) % self.capacity

    def take(self, ages: np.ndarray) -> np.ndarray:
        return self._rows.take(self._places(ages), 0)

    def uniform_draws(self, rng: np.random.Generator, count: int, size: int) -> Iterator[Draw]:
        """``count`` minibatches, each of ``size`` rows in random order."""
        for ages in rng.integers(len(self), size=(count, size)):
            yield self.take(ages), None

    def draws(self, rng: np.random.Generator, count: int, size: int) -> Iterator[Draw]:
        """The same for the dynamics model."""
        return self.uniform_draws(rng, count, size)

    def state_of(self, ages: np.ndarray) -> dict[str, Any]:
        """What a saved state holds of the rows of these ages."""
        return {"rows": self.take(ages)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Fill an empty memory."""
        self.add(checked("the memory", state["rows"], self._rows[:0]))


class PrioritizedMemory(Memory):
    """Draws rows in proportion to the model's error on them. ``progress`` anneals the importance weights."""

    extra_row_bytes = 73  # an error, a flag, and up to four nodes of the tree

    def __init__(self, capacity: int, width: int) -> None:
        super().__init__(capacity, width)
        self.sampler, self.progress = PrioritySampler(capacity), 0.0
        self.stale = np.zeros(capacity, bool)  # by place: added or fitted on since its error was measured

    def add(self, rows: np.ndarray) -> None:
        count = min(len(rows), self.capacity)
        self.sampler.add(self.head, count)
        super().add(rows)
        self.stale[self._places(np.arange(len(self) - count, len(self)))] = True

    def draws(self, rng: np.random.Generator, count: int, size: int) -> Iterator[Draw]:
        for _ in range(count):
            places, weights = self.sampler.draw(rng.random(size), self.progress)
            self.stale[places], order = True, rng.permutation(size)
            yield self._rows.take(places[order], 0), weights[order] / weights.mean()

    def reprioritize(self, errors_of: Callable[[np.ndarray], np.ndarray], slice_rows: int) -> None:
        """Measure the stale rows again, all after the fit, so that the fit never waits for the device."""
        stale = np.flatnonzero(self.stale[: len(self)])
        for places in np.array_split(stale, -(-len(stale) // slice_rows)):
            self.sampler.update(places, errors_of(self._rows.take(places, 0)))
        self.stale[stale] = False

    def state_of(self, ages: np.ndarray) -> dict[str, Any]:
        places = self._places(ages)
        numbers = {"highest": self.sampler.highest, "progress": self.progress, "head": self.head}
        return super().state_of(ages) | {"errors": self.sampler.errors[places], "stale": self.stale[places], **numbers}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if "errors" not in state:  # a uniform memory's rows all count as new
            return super().load_state_dict(state)
        if len(state["rows"]) == self.capacity:  # draws depend on where the ring starts
            self.head = int(state["head"]) % self.capacity
        super().load_state_dict(state)
        places = self._places(np.arange(len(self)))
        require(state["stale"].shape == places.shape and state["highest"] > 0, "its priorities do not fit its memory")
        self.sampler.update(places, state["errors"])
        self.sampler.highest, self.progress = float(state["highest"]), float(state["progress"])
        self.stale[places] = state["stale"]


MEMORIES: dict[str, type[Memory]] = {"uniform": Memory, "prioritized": PrioritizedMemory}
