"""What a run keeps of where its agent went."""

import io
from collections import deque
from typing import Any

import numpy as np

from surprise_wrappers.encoding.coverage import Coverage, as_entries
from surprise_wrappers.experiments.noise import noise_share

SAMPLED_ROWS, SAMPLED_VALUES = 20_000, 2**20
LATEST_ROWS = 8192


class Trace:
    """The coverage, a sample of all observations, and the latest transitions whole."""

    def __init__(self, steps: int, num_envs: int) -> None:
        self._steps, self._coverage = steps, Coverage()
        self._latest: deque[tuple[Any, ...]] = deque(maxlen=max(LATEST_ROWS // num_envs, 8))
        self._sample: list[tuple[int, np.ndarray]] = []
        self._rng, self._next = np.random.default_rng(0), 0

    def add(self, step: int, obs: Any, actions: np.ndarray, bonus: list[float], dones: np.ndarray) -> None:
        """``obs`` is what the actions led to, before any normalising."""
        self._coverage.add(entries := as_entries(obs))
        self._latest.append((entries, actions.reshape(len(entries), -1).copy(), bonus, dones.copy()))
        while self._next < step:  # random gaps, since even ones could fall on the same steps of every episode
            self._sample.append((step, entries[self._next % len(entries)].copy()))
            rows = max(min(SAMPLED_ROWS, SAMPLED_VALUES // entries.shape[1]), 1)
            self._next += self._rng.geometric(min(rows / self._steps, 1))

    def result(self, parts: int) -> dict[str, Any]:
        noisy, share = noise_share(*map(np.array, zip(*self._latest, strict=True))) if self._latest else ([], 0.0)
        coverage = self._coverage.counts_at(np.linspace(0, self._steps, parts + 1)[1:])
        return {"coverage": coverage.tolist(), "noisy_entries": noisy, "noise_share": share}

    def visits(self) -> bytes:
        """An npz file of ``steps``, and of ``entries`` with a row for each."""
        steps, entries = map(np.array, zip(*self._sample, strict=True))
        np.savez_compressed(file := io.BytesIO(), steps=steps, entries=entries)
        return file.getvalue()
