"""Which wrapper goes with which kind of env."""

from typing import Any

import gymnasium as gym
from stable_baselines3.common.vec_env import VecEnv

from surprise_wrappers.internals import inner_layers

_KINDS = {
    gym.Env: ("a single Gymnasium env", "surprise_wrappers.IntrinsicRewardWrapper"),
    VecEnv: ("an SB3 VecEnv", "surprise_wrappers.VecIntrinsicRewardWrapper"),
    gym.vector.VectorEnv: ("a Gymnasium vector env", "surprise_wrappers.vector.IntrinsicRewardWrapper"),
}


def require_kind(env: Any, kind: type) -> None:
    if isinstance(env, kind):
        return
    needed, wrapper = _KINDS[kind]
    for other, (given, right_wrapper) in _KINDS.items():
        if isinstance(env, other):
            raise TypeError(f"{wrapper} takes {needed}, but this is {given}. Use {right_wrapper}.")
    raise TypeError(f"{wrapper} takes {needed}, but got {env!r}. Make the env first, with gym.make or make_vec_env.")


def env_name(env: Any) -> str:
    """What to call an env in an error message."""
    *_, base = inner_layers(env)
    return str(getattr(vars(base).get("spec") if hasattr(base, "__dict__") else None, "id", type(base).__name__))
