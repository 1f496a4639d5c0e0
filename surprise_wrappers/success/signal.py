"""Reads successes from a step's infos, as ``success=`` says."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from surprise_wrappers.encoding.transitions import UNTOLD, info_of
from surprise_wrappers.options import SuccessTest
from surprise_wrappers.support.arrays import Array, beside, to_host

USUAL_KEYS = "is_success", "success"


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


def read_successes(
    success: str | SuccessTest | None, infos: Any, rewards: Array, terminated: Array, dones: Array
) -> Array:
    """1, 0 or UNTOLD for each env, or None if none was told. Only a function or a list of infos needs a loop."""
    if callable(success):
        steps = enumerate(zip(rewards.tolist(), terminated.tolist(), dones.tolist(), strict=True))
        return np.array([_truth(success(r, end, info_of(infos, env, done))) for env, (r, end, done) in steps], int)
    keys = USUAL_KEYS if success is None else (success,)
    if isinstance(infos, list | tuple):
        first, last = keys[0], keys[-1]
        for info in infos:
            if first in info or last in info:
                values = (info.get(first, info.get(last)) for info in infos)
                return np.array([UNTOLD if value is None else _truth(value) for value in values], int)
        return None
    if not infos:
        return None
    flags = _told(infos, keys, dones)
    if isinstance(final := infos.get("final_info"), Mapping):  # the rest is the new episode's, in envs that ended
        flags, last_flags = (UNTOLD if each is None else each for each in (flags, _told(final, keys, dones)))
        return last_flags * dones + flags * ~dones
    return flags
