"""The cells that each env has been in during its episode, as a list for each env, so that no two ever collide."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch.nn.functional import pad

from surprise_wrappers.support.arrays import Array, beside, to_host
from surprise_wrappers.support.compiled import compiled_in_place, inner
from surprise_wrappers.support.state import Stateful, require

FIRST_ROOM, MOST_CELLS = 64, 2**15  # an episode that has been in the most starts its list over


@inner
def is_new(keys: np.ndarray, key: int) -> bool:
    """From the newest back, since most returns are soon. Within a block, the loop uses vector registers."""
    for end in range(len(keys), 0, -64):
        block, found = keys[max(end - 64, 0) : end], False
        for i in range(len(block)):
            found |= block[i] == key
        if found:
            return False
    return True


@compiled_in_place
def _count(lists: np.ndarray, lengths: np.ndarray, envs: np.ndarray, keys: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(envs)):
        held, count = lists[envs[row]], 0
        for i in range(lengths[envs[row]]):
            count += held[i] == keys[row]
        out[row] = count


@compiled_in_place
def _append(lists: np.ndarray, lengths: np.ndarray, envs: np.ndarray, keys: Any, new: Any, longest: int) -> int:
    for row in range(len(envs)):
        env = envs[row]
        if new[row]:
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
        self._longest = self._room = 0  # no list is longer than the first

    def move_beside(self, other: Array) -> None:
        if type(other) is not type(self.lists):
            self.lists, self.lengths = beside(self.lists, other), beside(self.lengths, other)

    def count(self, envs: Array, keys: Array) -> Array:
        """How often each key is in its env's list."""
        self.move_beside(keys)
        if type(keys) is np.ndarray:
            _count(self.lists, self.lengths, envs, keys, out := np.empty_like(keys))
            return out
        held = torch.arange(self._longest, device=keys.device) < self.lengths[envs, None]
        return ((self.lists[envs, : self._longest] == keys[:, None]) & held).sum(1)

    def add(self, envs: Array, keys: Array, new: Array) -> None:
        """Note the keys that are ``new``."""
        if self._longest == self._room or type(keys) is not type(self.lists):
            self._make_room(keys)
        if type(keys) is np.ndarray:
            self._longest = _append(self.lists, self.lengths, envs, keys, new, self._longest)
        else:
            lengths = self.lengths[envs]
            self.lists[envs, lengths], self.lengths[envs] = keys, (lengths + new) % MOST_CELLS
            self._longest = min(self._longest + 1, MOST_CELLS - 1)

    def _make_room(self, keys: Array) -> None:
        self.move_beside(keys)
        if self._longest == self._room:
            more, lists = max(self._room, FIRST_ROOM), self.lists
            self.lists = np.pad(lists, [(0, 0), (0, more)]) if type(lists) is np.ndarray else pad(lists, (0, more))
            self._room += more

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
        self._room = self.lists.shape[1]
        fits = self.lengths.min() >= 0 and self._longest <= self._room < MOST_CELLS
        require(fits, "an episode's list of cells has no such length")
