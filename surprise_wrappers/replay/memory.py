"""A first-in, first-out store of rows on a torch device."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch

from surprise_wrappers.replay.sampler import PrioritySampler


class Minibatch(NamedTuple):
    rows: torch.Tensor
    weights: torch.Tensor | None = None  # importance weights, with a mean of 1

    def mean(self, values: torch.Tensor) -> torch.Tensor:
        return (values if self.weights is None else values * self.weights).mean()


class Memory:
    """Holds the newest ``capacity`` rows as float32. Its storage grows as it fills.

    A row's age is its place in the order of arrival, where 0 is the oldest one held.
    """

    extra_row_bytes = 0

    def __init__(self, capacity: int, width: int, device: torch.device) -> None:
        self.capacity = capacity
        self._rows = torch.empty((0, width), dtype=torch.float32, device=device)
        self._size = 0
        self.head = 0  # where in the storage the next row goes

    def __len__(self) -> int:
        return self._size

    def add(self, rows: np.ndarray) -> None:
        new = torch.from_numpy(rows[-self.capacity :])
        needed = min(self._size + len(new), self.capacity)
        if needed > len(self._rows):
            # The last growth starts from at most half the capacity, which bounds the passing copy.
            size = 8 * needed if 16 * needed <= self.capacity else self.capacity
            grown = self._rows.new_empty((size, self._rows.shape[1]))
            grown[: self._size] = self._rows[: self._size]
            self._rows = grown
        fits = min(len(new), self.capacity - self.head)
        self._rows[self.head : self.head + fits] = new[:fits]
        self._rows[: len(new) - fits] = new[fits:]
        self._size, self.head = needed, (self.head + len(new)) % self.capacity

    def _places(self, ages: np.ndarray) -> np.ndarray:
        return (ages + (self.head - self._size)) % self.capacity

    def _place(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self._rows.device, non_blocking=True)

    def take(self, ages: np.ndarray) -> torch.Tensor:
        return self._rows.index_select(0, self._place(self._places(ages)))

    def minibatches(self, rng: np.random.Generator, count: int, size: int) -> Iterator[Minibatch]:
        """Each holds ``size`` rows in random order."""
        for ages in rng.integers(len(self), size=(count, size)):
            yield Minibatch(self.take(ages))

    def arrays(self, ages: np.ndarray) -> dict[str, np.ndarray]:
        """What a saved state holds of the rows of these ages."""
        return {"memory": self.take(ages).cpu().numpy()}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Fill an empty memory from a saved state."""
        self.add(arrays["memory"])


class PrioritizedMemory(Memory):
    """Draws rows in proportion to the model's error on them. ``progress`` anneals the importance weights."""

    extra_row_bytes = 73  # an error, a flag, and up to four nodes of the tree

    def __init__(self, capacity: int, width: int, device: torch.device) -> None:
        super().__init__(capacity, width, device)
        self.sampler, self.progress = PrioritySampler(capacity), 0.0
        self.stale = np.zeros(capacity, bool)  # by place: added or fitted on since its error was measured

    def add(self, rows: np.ndarray) -> None:
        count = min(len(rows), self.capacity)
        self.sampler.add(self.head, count)
        super().add(rows)
        self.stale[self._places(np.arange(len(self) - count, len(self)))] = True

    def minibatches(self, rng: np.random.Generator, count: int, size: int) -> Iterator[Minibatch]:
        for _ in range(count):
            places, weights = self.sampler.draw(rng.random(size), self.progress)
            self.stale[places], order = True, rng.permutation(size)
            rows = self._rows.index_select(0, self._place(places[order]))
            yield Minibatch(rows, self._place(weights[order] / weights.mean()))

    def reprioritize(self, errors_of: Callable[[np.ndarray], np.ndarray], slice_rows: int) -> None:
        """Measure the stale rows again, all after the fit, so that the fit never waits for the device."""
        stale = np.flatnonzero(self.stale[: len(self)])
        for places in np.array_split(stale, -(-len(stale) // slice_rows)):
            self.sampler.update(places, errors_of(self._rows.index_select(0, self._place(places)).cpu().numpy()))
        self.stale[stale] = False

    def arrays(self, ages: np.ndarray) -> dict[str, np.ndarray]:
        places = self._places(ages)
        return super().arrays(ages) | {
            "priorities": self.sampler.errors[places],
            "priorities_stale": self.stale[places],
            "priorities_state": np.array([self.sampler.highest, self.progress, self.head]),
        }

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        if "priorities" not in arrays:  # a uniform memory's rows all count as new
            return super().restore(arrays)
        highest, self.progress, head = arrays["priorities_state"].tolist()
        if len(arrays["memory"]) == self.capacity:  # draws depend on where the ring starts
            self.head = int(head) % self.capacity
        super().restore(arrays)
        places = self._places(np.arange(len(self)))
        self.sampler.update(places, arrays["priorities"])
        self.sampler.highest, self.stale[places] = highest, arrays["priorities_stale"]


MEMORIES: dict[str, type[Memory]] = {"uniform": Memory, "prioritized": PrioritizedMemory}
