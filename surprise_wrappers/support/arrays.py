"""Between NumPy arrays on the host and torch tensors on a device."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

Array = Any  # a NumPy array or a torch tensor


def to_host(value: Any) -> np.ndarray:
    """A tensor on the CPU is not copied."""
    if type(value) is np.ndarray:
        return value
    if isinstance(value, torch.Tensor):
        return (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)
    return np.asarray(value)


def to_device(value: Any, device: torch.device) -> torch.Tensor:
    """The host does not wait for a copy to a GPU. CUDA has read the source by the time this returns."""
    tensor = value.detach() if isinstance(value, torch.Tensor) else torch.as_tensor(value)
    return tensor if tensor.device == device else tensor.to(device, non_blocking=device.type == "cuda")


def beside(value: Any, other: Array) -> Array:
    """``value`` in the library, and on the device, of ``other``."""
    return to_host(value) if other is None or isinstance(other, np.ndarray) else to_device(value, other.device)


def arange(count: int, other: Array) -> Array:
    return np.arange(count) if isinstance(other, np.ndarray) else torch.arange(count, device=other.device)


def where(condition: Array, chosen: Array, otherwise: Any) -> Array:
    return (np if isinstance(condition, np.ndarray) else torch).where(condition, chosen, otherwise)


def join(parts: list[Array]) -> Array:
    """Side by side, along the last axis."""
    return torch.cat(parts, -1) if isinstance(parts[0], torch.Tensor) else np.concatenate(parts, -1)


def stacked(parts: Sequence[Array]) -> Array:
    """One after another, along the first axis, in the library of the last."""
    alike = [beside(part, parts[-1]) for part in parts]
    return torch.cat(alike) if isinstance(parts[-1], torch.Tensor) else np.concatenate(alike)


class DeviceCopies:
    """Copies each constant array to a device once. Make a new one when the constants change."""

    def __init__(self) -> None:
        self._copies: dict[tuple[int, torch.device], tuple[np.ndarray, torch.Tensor]] = {}

    def __call__(self, array: np.ndarray, device: torch.device) -> torch.Tensor:
        if (key := (id(array), device)) not in self._copies:
            self._copies[key] = array, to_device(array, device)  # keeping the array keeps its id unique
        return self._copies[key][1]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return DeviceCopies, ()
