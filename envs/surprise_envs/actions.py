"""The check that every task makes of an action before it moves anything."""

import operator
from typing import Any

import numpy as np


def checked(action: Any, shape: tuple[int, ...]) -> np.ndarray:
    """``action`` as an array, or a ValueError if it has another shape or is not finite."""
    array = np.asarray(action)
    if array.shape != shape:
        raise ValueError(f"Expected an action of shape {shape}, got one of shape {array.shape}.")
    # Searching the bytes is several times quicker than ndarray.all() at these sizes.
    if 0 in np.isfinite(array).tobytes():
        raise ValueError(f"Actions must be finite, got {array}.")
    return array


def checked_index(action: Any, count: int) -> int:
    """``action`` as one of ``count`` choices, or a ValueError."""
    try:
        if 0 <= (index := operator.index(action)) < count:
            return index
    except TypeError:
        pass
    raise ValueError(f"Expected a whole number from 0 to {count - 1} as the action, got {action!r}.")
