"""The cells that each env has been in during its episode, as a list for each env, so that no two ever collide."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from surprise_wrappers.support.arrays import Array, beside, to_host
from surprise_wrappers.support.compiled import compiled
from surprise_wrappers.support.state import Stateful, require

FIRST_ROOM, MOST_CELLS = 64, 2**15  # an episode that has been in the most starts its list over


@compiled
def _is_new(keys: np.ndarray, key: int) -> bool:
    """From the newest back, since most returns are soon. Within a block, the loop uses vector registers."""
    for end in range(len(keys), 0, -64):
        block, found = keys[max(end - 64, 0) : end], False
        for i in range(len(block)):
            found |= block[i] == key
        if found:
            return False
    return True


@compiled
def _are_new(lists: np.ndarray, lengths: np.ndarray, envs: np.ndarray, keys: np.ndarray, out: np.ndarray) -> None:
    for row, env in enumerate(envs):
        out[row] = _is_new(lists[env, : lengths[env]], keys[row])


@compiled
def _append(lists: np.ndarray, lengths: np.ndarray, envs: np.ndarray, keys: np.ndarray, longest: int) -> int:
    for row, env in enumerate(envs):
        if _is_new(lists[env, : lengths[env]], keys[row]):
            lists[env, lengths[env]] = keys[row]
            lengths[env] = (lengths[env] + 1) % MOST_CELLS
            longest = max(longest, lengths[env])
    return longest


class EpisodeVisits(Stateful):
    """Its arrays go to wherever the keys are. On a device it compares whole lists, which needs no wait for a result."""

    per_env = "lists", "lengths"

    def __init__(self, num_envs: int) -> None:
        self.lists: Array = np.zeros((num_envs, 0), np.int64)  # (num_envs, room)
        self.lengths: Array = np.zeros(num_envs, np.int64)
        self._longest = 0  # no list is longer

    def _move_to(self, keys: Array) -> None:
        self.lists, self.lengths = beside(self.lists, keys), beside(self.lengths, keys)

    def are_new(self, envs: Array, keys: Array) -> Array:
        """(n,) truth values."""
        if type(keys) is not type(self.lists):
            self._move_to(keys)
        if isinstance(keys, np.ndarray):
            _are_new(self.lists, self.lengths, envs, keys, out := np.empty(len(keys), bool))
            return out
        held = torch.arange(self._longest, device=keys.device) < self.lengths[envs, None]
        return ~((self.lists[envs, : self._longest] == keys[:, None]) & held).any(1)

    def add(self, envs: Array, keys: Array) -> None:
        if type(keys) is not type(self.lists):
            self._move_to(keys)
        if self._longest == (room := self.lists.shape[1]):
            more = max(room, FIRST_ROOM)
            on_host = isinstance(keys, np.ndarray)
            self.lists = (
                np.pad(self.lists, [(0, 0), (0, more)]) if on_host else torch.nn.functional.pad(self.lists, (0, more))
            )
        if isinstance(keys, np.ndarray):
            self._longest = _append(self.lists, self.lengths, envs, keys, self._longest)
        else:
            new, lengths = self.are_new(envs, keys), self.lengths[envs]
            self.lists[envs, lengths], self.lengths[envs] = keys, (lengths + new) % MOST_CELLS
            self._longest = min(self._longest + 1, MOST_CELLS - 1)

    def clear(self, ended: Array) -> None:
        self.lengths *= ~beside(ended, self.lengths)

    def tighten(self) -> None:
        """Measure the longest list, which waits for the device."""
        self._longest = int(self.lengths.max())

    def state_dict(self) -> dict[str, Any]:
        lengths = to_host(self.lengths)
        return {"lists": to_host(self.lists[:, : lengths.max()]), "lengths": lengths}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.tighten()
        fits = self.lengths.min() >= 0 and self._longest <= self.lists.shape[1] < MOST_CELLS
        require(fits, "an episode's list of cells has no such length")
