"""Objects that name what they have learned, so that it can be saved and checked on its way back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from surprise_wrappers.support.arrays import to_host


def require(condition: Any, fault: str) -> None:
    """For what a file says."""
    if not condition:
        raise ValueError(fault)


def checked(name: str, value: Any, like: np.ndarray) -> np.ndarray:
    """A copy of ``value`` with the dtype of ``like``, whose shape it must have. An empty axis may have any length."""
    array = to_host(value)
    fits = array.ndim == like.ndim and all(ours in (0, theirs) for ours, theirs in zip(like.shape, array.shape))  # noqa: B905
    require(fits, f"{name} has the shape {array.shape}, where {like.shape} is expected")
    require(np.can_cast(array.dtype, like.dtype, "same_kind"), f"{name} holds {array.dtype}, not {like.dtype}")
    return np.array(array, like.dtype, order="C")


def _state_of(value: Any) -> Any:
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    return value.state_dict() if hasattr(value, "state_dict") else value


def _restored(name: str, fresh: Any, saved: Any) -> Any:
    if hasattr(fresh, "load_state_dict"):
        fresh.load_state_dict(saved)
        return fresh
    if isinstance(fresh, np.random.Generator):
        fresh.bit_generator.state = saved
        return fresh
    if isinstance(fresh, np.ndarray):
        return checked(name, saved, fresh)
    if isinstance(fresh, torch.Tensor):
        tensor = torch.from_numpy(checked(name, saved, to_host(fresh)))
        if not fresh.requires_grad:
            return tensor.to(fresh)
        fresh.detach().copy_(tensor)  # an optimiser holds this very tensor
        return fresh
    if isinstance(fresh, int | float):
        require(np.ndim(saved) == 0 and not isinstance(saved, str | None), f"{name} is not a number")
    elif isinstance(fresh, dict | set):  # which keeps a Counter a Counter
        fresh.clear()
        fresh.update(saved)
        return fresh
    return saved


class Stateful:
    saved: tuple[str, ...] = ()
    """The attributes that hold what has been learned. Each is an array, a tensor, a number, a NumPy generator, anything
    with a ``state_dict``, such as a torch module or optimiser, or a list, tuple, set or dict of plain values. A
    loaded array must have the shape that it started with, except along an axis that started empty."""

    per_env: tuple[str, ...] = ()
    """More of those, with a row for each env's episode under way. They start afresh if the number of envs differs."""

    def state_dict(self) -> dict[str, Any]:
        """All that is needed to go on exactly. Override it and ``load_state_dict`` if ``saved`` does not suffice."""
        return {name: _state_of(getattr(self, name)) for name in (*self.saved, *self.per_env)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take up what ``state_dict`` gave. It is called on a fresh state, and raises ValueError if that differs."""
        same_envs = all(len(state[name]) == len(getattr(self, name)) for name in self.per_env)
        for name in (*self.saved, *self.per_env * same_envs):
            setattr(self, name, _restored(name, getattr(self, name), state[name]))
