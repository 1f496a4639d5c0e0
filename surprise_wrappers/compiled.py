"""How the loops that run on every step are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np

# Reordering lets loops use vector registers. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {"cache": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}

compiled = numba.njit(**_OPTIONS)
# For code that makes no array. Counting references to its tables would cost more than its arithmetic.
compiled_in_place = numba.njit(**_OPTIONS, _nrt=False)  # type: ignore[call-overload]


def bind(function: Any, *fixed: Any, later: tuple[Any, ...], layout: str = "A") -> Callable[..., Any]:
    """Fix a compiled function's first arguments, and spare each call the search for its types.

    The arguments that remain must have the types, dtypes and dimensions of the examples in ``later``.
    With ``layout="C"`` they must be contiguous too, which lets loops over them use vector registers.
    """
    kinds = (
        numba.typeof(each).copy(layout=layout) if isinstance(each, np.ndarray) else numba.typeof(each) for each in later
    )
    return partial(function.compile((*map(numba.typeof, fixed), *kinds)), *fixed)
