"""How the loops that run on every step are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np

# Reordering lets loops use vector registers. Infinities and NaN keep their meaning.
compiled = numba.njit(cache=True, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")


def bind(function: Any, *fixed: np.ndarray, later: tuple[np.ndarray, ...]) -> Callable[..., Any]:
    """Fix a compiled function's first arguments, and spare each call the search for its types.

    The arguments that remain must have the dtypes and dimensions of the examples in ``later``.
    """
    types = *map(numba.typeof, fixed), *(numba.typeof(array).copy(layout="A") for array in later)
    return partial(function.compile(types), *fixed)
