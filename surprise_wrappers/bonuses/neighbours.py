"""The codes that lie nearest to others."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.arrays import Array, beside, to_host
from surprise_wrappers.support.compiled import compiled
from surprise_wrappers.support.state import Stateful, require

FIRST_ROOM, MOST_CODES = 64, 1024


@compiled
def _nearest(sets: np.ndarray, sizes: np.ndarray, which: np.ndarray, codes: np.ndarray, k: int) -> np.ndarray:
    out, squares = np.full((len(codes), k), np.inf, np.float32), np.empty(sets.shape[2], np.float32)
    for row in range(len(codes)):
        size, best = sizes[which[row]], out[row]
        squares[:size] = 0
        for entry in range(codes.shape[1]):
            values, value = sets[which[row], entry], codes[row, entry]
            for i in range(size):
                squares[i] += (values[i] - value) ** 2
        for i in range(size - 1, -1, -1):  # the newest are the likeliest to be near
            if squares[i] < best[k - 1]:
                place = k - 1
                while place and best[place - 1] > squares[i]:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = squares[i]
    return out


def nearest(sets: Array, sizes: Array, which: Array, codes: Array, k: int) -> Array:
    """(n, k): the least squared distances from each code to the members of its set, rising. Infinite if it has too few.

    ``sets`` is (sets, a code's width, room), each has ``sizes`` members, and ``which`` is each code's.
    """
    if isinstance(codes, np.ndarray):
        return _nearest(sets, sizes, which, codes, k)
    # Distances from products would round a repeated state's 0 to something else.
    measure = {"compute_mode": "donot_use_mm_for_euclid_dist"}
    if len(sets) == 1:
        distances = torch.cdist(codes, sets[0].T, **measure)  # type: ignore[arg-type]
    else:
        distances = (sets[which] - codes[:, :, None]).norm(dim=1)
    held = torch.arange(sets.shape[2], device=codes.device) < sizes[which, None]
    squares = torch.nn.functional.pad(distances.square().where(held, math.inf), (0, k), value=math.inf)
    return squares.topk(k, largest=False).values


class EpisodeCodes(Stateful):
    """The newest 1,024 codes of each env's episode. Its arrays go to wherever the codes are."""

    per_env = "codes", "counts"

    def __init__(self, num_envs: int, width: int) -> None:
        self.codes: Array = np.zeros((num_envs, width, 0), np.float32)
        self.counts: Array = np.zeros(num_envs, np.int64)  # of all that were added
        self._longest = 0  # no count is higher

    def nearest(self, envs: Array, codes: Array, k: int) -> Array:
        self.codes, self.counts = beside(self.codes, codes), beside(self.counts, codes)
        return nearest(self.codes, self.counts.clip(max=MOST_CODES), envs, codes, k)

    def add(self, batch: Transitions, codes: Array) -> None:
        envs, room, on_host = batch.env_indices, self.codes.shape[2], isinstance(codes, np.ndarray)
        if on_host and self._longest == room:
            self.tighten()
        if self._longest == room < MOST_CODES:
            more = max(room, FIRST_ROOM)
            pad = [(0, 0), (0, 0), (0, more)]
            self.codes = np.pad(self.codes, pad) if on_host else torch.nn.functional.pad(self.codes, (0, more))
        counts = self.counts[envs]
        places = counts % MOST_CODES
        if batch.valid is not None:
            codes = codes.where(batch.valid[:, None], self.codes[envs, :, places])
        self.codes[envs, :, places] = codes
        self.counts[envs] = counts + (1 if batch.valid is None else batch.valid)
        self._longest += 1

    def clear(self, ended: Array) -> None:
        self.counts *= ~beside(ended, self.counts)

    def tighten(self) -> None:
        """Measure the longest episode, which waits for the device."""
        self._longest = int(self.counts.max())

    def state_dict(self) -> dict[str, Any]:
        return {"codes": to_host(self.codes), "counts": to_host(self.counts)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.tighten()
        room = self.codes.shape[2]
        fits = min(self._longest, MOST_CODES) <= room <= MOST_CODES and room & (room - 1) == 0
        require(fits and self.counts.min() >= 0, "an episode has no such number of codes")
