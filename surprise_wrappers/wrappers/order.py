"""Refuses whatever, outside the bonus, would spoil a run without a word."""

import random
from collections.abc import Iterable
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np
from sb3_contrib import ARS
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

_SMALL_REWARDS = -0.02, -0.01, 0.01, 0.02


def clipping_error(outer: str, wrapper: str) -> ValueError:
    return ValueError(
        f"{outer} is outside {wrapper} and clips or rounds the reward, so the agent would not get the bonus at its "
        "size. Put the bonus outside it, as in IntrinsicRewardWrapper(AtariWrapper(env)) or "
        "VecIntrinsicRewardWrapper(make_atari_env(...))."
    )


def _flattens_rewards(layer: Any) -> bool:
    """Whether a reward wrapper makes small rewards equal. A copy is asked, and global generators are put back."""
    if not isinstance(layer, gym.RewardWrapper | gym.vector.VectorRewardWrapper):
        return False
    states = random.getstate(), np.random.get_state()
    try:
        copy = deepcopy(layer, {id(layer.env): layer.env})
        if isinstance(copy, gym.RewardWrapper):
            return len({float(copy.reward(reward)) for reward in _SMALL_REWARDS}) < len(_SMALL_REWARDS)
        return len({copy.rewards(np.full(copy.num_envs, reward))[0] for reward in _SMALL_REWARDS}) < len(_SMALL_REWARDS)
    except Exception:  # it needs a step to have been taken, or cannot be copied; the callback still watches the rewards
        return False
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def _normalises_integers(layer: Any) -> bool:
    if not (isinstance(layer, VecNormalize) and layer.norm_obs):
        return False
    space: Any = layer.observation_space
    parts = [space[key] for key in layer.norm_obs_keys or ()] if isinstance(space, gym.spaces.Dict) else [space]
    return any(np.dtype(part.dtype).kind in "iub" for part in parts)


def refuse_outer_layers(layers: Iterable[Any], wrapper: str, under_sb3: bool) -> None:
    """``layers`` are the wrappers outside the bonus, and the agent if it is known."""
    layers = list(layers)
    # Gymnasium's recorder may be meant to count the bonus. But SB3 would log its record.
    monitors = (Monitor, VecMonitor, *[gym.wrappers.RecordEpisodeStatistics] * under_sb3)
    on_policy = any(isinstance(layer, OnPolicyAlgorithm) for layer in layers)
    for layer in layers:
        name = type(layer).__name__
        if isinstance(layer, monitors):
            raise ValueError(
                f"{name} is outside {wrapper}, so the logged return would include the bonus. Put it inside, as in "
                f"{wrapper}({name}(env)), or leave it out. make_vec_env adds a Monitor to each env: wrap its result, "
                "as in VecIntrinsicRewardWrapper(make_vec_env(...))."
            )
        if isinstance(layer, ARS):
            raise ValueError(
                "ARS learns from the returns that a Monitor records, so it would never see the bonus. "
                "Use an agent that learns from each step's reward, such as PPO, TRPO or SAC."
            )
        if _flattens_rewards(layer):
            raise clipping_error(name, wrapper)
        if on_policy and _normalises_integers(layer):
            raise ValueError(
                "VecNormalize is normalising integer observations, and SB3's rollout buffer would cut the results back "
                "to integers. Put surprise_envs.sb3.VecAsFloat inside it, or in a zoo entry add "
                "`vec_env_wrapper: surprise_envs.sb3.VecAsFloat`. Or pass norm_obs=False."
            )
