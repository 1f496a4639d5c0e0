"""Reads successes from a step's infos, as ``success=`` says."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from surprise_wrappers.encoding.transitions import UNTOLD, info_of
from surprise_wrappers.options import SuccessTest
from surprise_wrappers.support.arrays import Array, beside, to_host

USUAL_KEYS = "is_success", "success"
_SEQUENCES = list, tuple


def _truth(value: Any) -> bool:
    return value if isinstance(value, bool) else value is not None and bool(to_host(value).all())


def _told(infos: Mapping[str, Any], keys: tuple[str, ...], like: Array) -> Array:
    """From a dict that has an array for each key, and maybe a mask of the envs that gave it."""
    for key in keys:
        if key in infos and not isinstance(value := infos[key], Mapping):
            values = value if isinstance(value, torch.Tensor) else np.asarray(value).astype(bool)
            flags = beside(values, like).reshape(len(like), -1).all(1) * 1
            return flags if f"_{key}" not in infos else (flags - UNTOLD) * beside(infos[f"_{key}"], like) + UNTOLD
    return None


def _listed(infos: Sequence[Mapping[str, Any]], first: str, last: str) -> np.ndarray:
    values = (info.get(first, info.get(last)) for info in infos)
    return np.array([UNTOLD if value is None else _truth(value) for value in values], int)


def _tested(success: SuccessTest, infos: Any, endings: Sequence[Array]) -> np.ndarray:
    steps = enumerate(zip(*(each.tolist() for each in endings), strict=True))
    return np.array([_truth(success(r, end, info_of(infos, env, done))) for env, (r, end, done) in steps], int)


def read_successes(success: str | SuccessTest | None, infos: Any, endings: Sequence[Array]) -> Array:
    """1, 0 or UNTOLD for each env, or None if none was told. Only a function or a list of infos needs a loop.

    ``endings`` are the step's rewards, and whether each env terminated and is done.
    """
    if success is None:
        keys = USUAL_KEYS
    elif isinstance(success, str):
        keys = success, success
    else:
        return _tested(success, infos, endings)
    if isinstance(infos, _SEQUENCES):
        first, last = keys
        for info in infos:
            if first in info or last in info:
                return _listed(infos, first, last)
        return None
    if not infos or not (keys[0] in infos or keys[1] in infos or "final_info" in infos):
        return None
    flags = _told(infos, keys, dones := endings[2])
    if isinstance(final := infos.get("final_info"), Mapping):  # the rest is the new episode's, in envs that ended
        flags, last_flags = (UNTOLD if each is None else each for each in (flags, _told(final, keys, dones)))
        return last_flags * dones + flags * ~dones
    return flags
