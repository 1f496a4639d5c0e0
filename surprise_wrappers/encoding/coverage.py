"""How much of its observations' range an agent has visited. No bonus enters into it, so any two runs compare."""

from collections.abc import Mapping
from typing import Any

import numpy as np

BATCH, LEAST_STEPS = 2048, 16  # the transitions, and the steps of each env, that set the grid
SIDE = 256  # cells along an entry, with the first batch's mean in the middle
MOST_PAIRS = 32
SMOOTH = 0.3  # the least correlation from one step to the next of an entry that is not white noise
IMAGE_SIDE = 20


def _centre_of_brightness(images: np.ndarray, axes: list[int]) -> np.ndarray:
    others = tuple(axis for axis in range(1, images.ndim) if axis not in axes)
    sparse = tuple(
        slice(None, None, size // IMAGE_SIDE if axis in axes else 1) for axis, size in enumerate(images.shape)
    )
    light = images[sparse].sum(others, np.float32)
    moments = [light.sum(across) @ np.linspace(0, 1, light.shape[3 - across], dtype=np.float32) for across in (2, 1)]
    return np.stack(moments, 1) / np.maximum(np.abs(light).sum((1, 2)), 1e-6)[:, None]


def as_entries(obs: Any) -> np.ndarray:
    """A new (envs, entries) array of float32. An image has two: the row and column of its centre of brightness."""
    if isinstance(obs, Mapping):
        return np.concatenate([as_entries(part) for part in obs.values()], 1)
    if obs.ndim > 2 and len(axes := [axis for axis in range(1, obs.ndim) if obs.shape[axis] >= IMAGE_SIDE]) == 2:
        return _centre_of_brightness(obs, axes)
    return obs.astype(np.float32).reshape(len(obs), -1)


class Coverage:
    """Counts the cells visited in a grid over each pair of neighbouring entries.

    A cell's side is half its entry's deviation at the start, before the agent has learned anything.
    """

    def __init__(self) -> None:
        self._waiting: list[np.ndarray] = []
        self._visited: np.ndarray | None = None
        self._first_visits, self._seen, self._count = [np.zeros(0, int)], 0, 0

    def add(self, entries: np.ndarray) -> None:
        """One step of every env, from ``as_entries``."""
        self._waiting.append(entries)
        if len(self._waiting) * len(entries) >= BATCH and len(self._waiting) >= LEAST_STEPS:
            self._mark()

    @property
    def count(self) -> int:
        """As of the last whole batch."""
        return self._count

    def counts_at(self, transitions: np.ndarray) -> np.ndarray:
        """What the count was after each of these numbers of transitions."""
        self._mark()
        return np.searchsorted(np.sort(np.concatenate(self._first_visits)), transitions)

    def _set_grid(self, steps: np.ndarray) -> np.ndarray:
        steps = steps.astype(float)
        mean, deviation = steps.mean((0, 1)), steps.std((0, 1))
        change = np.square(np.diff(steps, axis=0)).sum((0, 1)) / steps[..., 0].size
        smooth = np.flatnonzero(change <= 2 * (1 - SMOOTH) * deviation**2)
        kept = smooth if deviation[smooth].any() else np.arange(len(mean))
        pairs = np.stack([kept[:-1], kept[1:]] if len(kept) > 1 else [kept, kept])
        self._pairs = pairs[:, :: -(-pairs.shape[1] // MOST_PAIRS)]
        # An entry that has not moved yet is taken to be like the others.
        usual = min(np.median(deviation[deviation > 0]), 1) if deviation.any() else 1
        self._origin, self._side = mean[self._pairs], np.where(deviation > 0, deviation, usual)[self._pairs] / 2
        return np.zeros(self._pairs.shape[1] * SIDE**2, bool)

    def _mark(self) -> None:
        if not self._waiting:
            return
        steps, self._waiting = np.nan_to_num(np.stack(self._waiting)), []
        if self._visited is None:
            self._visited = self._set_grid(steps)
        rows = steps.reshape(-1, steps.shape[2])
        places = ((rows[:, self._pairs] - self._origin) / self._side + (SIDE + 1) / 2).clip(0, SIDE - 1).astype(int)
        cells = (np.arange(places.shape[2]) * SIDE + places[:, 0]) * SIDE + places[:, 1]
        fresh = ~self._visited[cells]
        new, first = np.unique(cells[fresh], return_index=True)
        self._visited[new] = True
        self._first_visits.append(self._seen + fresh.nonzero()[0][first])
        self._seen, self._count = self._seen + len(rows), self._count + len(new)
