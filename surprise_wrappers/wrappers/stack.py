"""Finds, checks and places the bonus in an agent's stack of env wrappers."""

from itertools import takewhile
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecNormalize, unwrap_vec_normalize
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn
from stable_baselines3.her import HerReplayBuffer

from surprise_wrappers.internals import inner_layers, last_observation
from surprise_wrappers.options import Options
from surprise_wrappers.wrappers.base import BonusWrapper
from surprise_wrappers.wrappers.order import refuse_outer_layers
from surprise_wrappers.wrappers.vec_env import VecIntrinsicRewardWrapper, pays_in_each_env


def _check_outside(agent: BaseAlgorithm, inner: Any, wrapper: type) -> None:
    outside = takewhile(lambda layer: layer is not inner, inner_layers(agent.env))
    refuse_outer_layers([agent, *outside], wrapper.__name__, under_sb3=True)


def find_bonus(agent: BaseAlgorithm) -> BonusWrapper | None:
    """The one wrapper that pays the agent a bonus."""
    assert agent.env is not None
    found = next((layer for layer in inner_layers(agent.env) if isinstance(layer, BonusWrapper)), None)
    if found is not None:
        _check_outside(agent, found, type(found))
    if (found is None or agent.env.num_envs > 1) and pays_in_each_env(agent.env):
        raise ValueError(
            "Each env has a dynamics model of its own, and the callback can follow only one in this process. "
            "Use VecIntrinsicRewardWrapper around the VecEnv in place of IntrinsicRewardWrapper."
        )
    return found


def _restore_image_spaces(normalize: VecNormalize) -> None:
    """VecNormalize rewrites a Dict's images to float32 in the very space that the env inside it declares."""
    space, obs = normalize.venv.observation_space, normalize.get_original_obs()
    if isinstance(space, spaces.Dict) and isinstance(obs, dict):
        parts = [
            (key, spaces.Box(0, 255, part.shape, np.uint8) if obs[key].dtype == np.uint8 != part.dtype else part)
            for key, part in space.items()
        ]
        normalize.venv.observation_space = spaces.Dict(parts)


def insert_bonus(agent: BaseAlgorithm, options: Options) -> VecIntrinsicRewardWrapper:
    """Wrap the agent's training env: just inside VecNormalize if there is one, else on the outside."""
    assert agent.env is not None
    normalize = agent.get_vec_normalize_env()
    inner = agent.env if normalize is None else normalize.venv
    _check_outside(agent, inner, VecIntrinsicRewardWrapper)
    if normalize is not None:
        _restore_image_spaces(normalize)
    wrapper = VecIntrinsicRewardWrapper(inner, **options)
    wrapper.intrinsic_reward.follow_seed(agent.seed)
    # The agent has already reset its env, and another reset would change the run.
    if normalize is None:
        wrapper.begin_episodes(last_observation(agent))
        agent.env = wrapper
    else:
        wrapper.begin_episodes(normalize.get_original_obs())
        normalize.venv = wrapper
    if isinstance(buffer := getattr(agent, "replay_buffer", None), HerReplayBuffer):
        buffer.env = agent.env
    return wrapper


class _Spacer(VecEnvWrapper):
    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        return self.venv.step_wait()


def match_depth(training_env: VecEnv, eval_env: VecEnv) -> None:
    """SB3 copies VecNormalize's statistics only to an eval env that has as many wrappers."""
    ours, theirs = unwrap_vec_normalize(training_env), unwrap_vec_normalize(eval_env)
    if ours is not None and theirs is not None:
        depths = [sum(isinstance(layer, VecEnvWrapper) for layer in inner_layers(env)) for env in (ours, theirs)]
        for _ in range(depths[0] - depths[1]):
            theirs.venv = _Spacer(theirs.venv)
