"""How the loops that run on every step are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np

from surprise_wrappers.internals import NO_REFERENCE_COUNTS, bind

# Reordering lets loops use vector registers. Infinities and NaN keep their meaning.
_OPTIONS: Any = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    try:
        return numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # no folder can hold the cache, as in a read-only install with no home
        return numba.njit(**_OPTIONS, **options)(function)


def compiled_in_place(function: Callable[..., Any]) -> Any:
    """For code that makes no array. Counting references to its tables would cost more than its arithmetic."""
    return compiled(function, **NO_REFERENCE_COUNTS)


def inner(function: Callable[..., Any]) -> Any:
    """For code in place that only compiled code calls. With no entry for Python, it compiles sooner."""
    return numba.extending.register_jitable(**_OPTIONS, **NO_REFERENCE_COUNTS)(function)


def ready(call: Callable[..., Any], *later: Any) -> Callable[..., Any]:
    """For a call that is made many times. A compiled function's partial gets quicker, and any other stays as it is.

    ``later`` are numbers of the types that the remaining arguments will have.
    """
    if isinstance(call, partial) and numba.extending.is_jitted(call.func):
        return bind(call.func, *call.args, later=later)
    return call


def elementwise(formula: Callable[..., Any]) -> Any:
    """A formula that Python runs on whole tensors, and that compiled loops run on one number at a time."""
    return numba.extending.register_jitable(**_OPTIONS)(formula)


def clip(x: Any, low: float, high: float) -> Any:
    """For use in an elementwise formula."""
    return x.clip(low, high)


def nearest_integer(x: Any) -> Any:
    """For use in an elementwise formula. It gives int64."""
    return x.round().long()


@numba.extending.overload(clip, jit_options=_OPTIONS, strict=False)
def _clip_number(x: Any, low: Any, high: Any) -> Any:
    return lambda x, low, high: min(max(x, low), high)


@numba.extending.overload(nearest_integer, jit_options=_OPTIONS, strict=False)
def _nearest_integer_number(x: Any) -> Any:
    return lambda x: np.int64(np.rint(x))
