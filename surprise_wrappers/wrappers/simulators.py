"""Copes with a simulator's own VecEnv, which may keep only as much of SB3's interface as an agent calls."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnv, VecEnvWrapper
from surprise_envs.sb3 import NativeVecEnv


def is_sb3s_own(venv: VecEnv) -> bool:
    """Whether the innermost VecEnv is known to keep all of the interface."""
    while isinstance(venv, VecEnvWrapper):
        venv = venv.venv
    return isinstance(venv, DummyVecEnv | SubprocVecEnv | NativeVecEnv)


def wraps_each_env_in(venv: VecEnv, kind: type) -> bool:
    try:
        return bool(np.any(venv.env_is_wrapped(kind)))
    except AttributeError, NotImplementedError, TypeError:
        return False


def steps_in_one_call(venv: VecEnv) -> bool:
    """An agent calls only ``step``, so a class that has its own may have no ``step_async`` that works."""
    return type(venv).step is not VecEnv.step


def is_shared(infos: Any) -> bool:
    """Whether some envs were given one and the same dict."""
    return len(infos) > 1 and len(set(map(id, infos))) < len(infos)
