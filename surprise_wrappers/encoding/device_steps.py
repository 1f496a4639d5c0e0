"""Steps that stay on a GPU until the next fit, so that no step waits for a copy to the host."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from surprise_wrappers.encoding.transitions import UNTOLD, Transitions, blank_outcomes
from surprise_wrappers.support.arrays import Array, beside, to_host

RESIDENT_ON = ("cuda",)  # tensors anywhere else are scored as NumPy arrays, which on the CPU is quicker


def first_tensor(value: Any) -> torch.Tensor | None:
    """In nested dicts and tuples."""
    if type(value) is np.ndarray:
        return None
    if isinstance(value, Mapping | tuple):
        parts = map(first_tensor, value.values() if isinstance(value, Mapping) else value)
        return next((part for part in parts if part is not None), None)
    return value if isinstance(value, torch.Tensor) else None


class DeviceSteps:
    def __init__(self) -> None:
        self._rows: list[torch.Tensor] = []  # each (num_envs, row width)
        self._outcomes: list[torch.Tensor] = []  # each (5, num_envs), in the order that `add` gives

    def __bool__(self) -> bool:
        return bool(self._rows)

    def add(self, batch: Transitions, valid: Array, successes: Array) -> None:
        rewards = batch.rewards
        told = torch.full_like(rewards, UNTOLD) if successes is None else beside(successes, rewards)
        known = torch.ones_like(rewards) if valid is None else valid
        self._rows.append(batch.rows)
        self._outcomes.append(torch.stack([rewards, batch.terminated, batch.dones, told, known]))  # which copies them

    def take(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """On the host, step after step: the rows, their outcomes, and whether each row is a true transition."""
        rows, fields = to_host(torch.cat(self._rows)), to_host(torch.cat(self._outcomes, 1))
        self._rows, self._outcomes = [], []
        outcomes = blank_outcomes(len(rows))
        outcomes["reward"], outcomes["terminated"], outcomes["done"], outcomes["success"], valid = fields
        outcomes["counted"] = (valid > 0) | outcomes["done"]
        return rows, outcomes, valid > 0
