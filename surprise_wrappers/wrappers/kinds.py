"""Which wrapper goes with which kind of env."""

from typing import Any

import gymnasium as gym
from stable_baselines3.common.vec_env import VecEnv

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
    base = env.unwrapped
    if envs := getattr(base, "envs", None):
        base = envs[0].unwrapped
    spec = getattr(base, "spec", None)
    return type(base).__name__ if spec is None else spec.id
