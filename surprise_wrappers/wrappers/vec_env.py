"""The bonus for a Stable-Baselines3 VecEnv."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import (
    VecEnv,
    VecEnvWrapper,
    VecMonitor,
    VecNormalize,
    is_vecenv_wrapped,
)
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvObs, VecEnvStepReturn

from surprise_wrappers.wrappers.base import WRAPPED_TWICE, BonusWrapper, refuse_zoo_wrapper_keys
from surprise_wrappers.wrappers.kinds import env_name, require_kind
from surprise_wrappers.wrappers.monitor import PicklableVecWrapper, VecTaskMonitor
from surprise_wrappers.wrappers.single import IntrinsicRewardWrapper


class VecIntrinsicRewardWrapper(BonusWrapper, PicklableVecWrapper, VecEnvWrapper):
    """Adds a surprise bonus to every env's reward, from one shared model. docs/usage.md lists the options.

    >>> from stable_baselines3.common.env_util import make_vec_env
    >>> envs = VecIntrinsicRewardWrapper(make_vec_env("MountainCar-v0", n_envs=2), bonus="learning_progress")
    >>> obs = envs.reset()
    >>> obs, rewards, dones, infos = envs.step(np.array([0, 2]))
    >>> infos[0]["extrinsic_reward"]
    -1.0
    """

    def __init__(self, venv: VecEnv, **options: Any) -> None:
        require_kind(venv, VecEnv)
        refuse_zoo_wrapper_keys()
        if is_vecenv_wrapped(venv, VecIntrinsicRewardWrapper) or any(venv.env_is_wrapped(IntrinsicRewardWrapper)):
            raise ValueError(WRAPPED_TWICE)
        if is_vecenv_wrapped(venv, VecNormalize):
            raise ValueError(
                "The bonus must go inside VecNormalize: VecNormalize(VecIntrinsicRewardWrapper(envs)). Outside it, "
                "the model sees drifting observations, and off-policy agents store the reward without the bonus."
            )
        self._set_up(venv.observation_space, venv.action_space, venv.num_envs, env_name(venv), options)
        self.curiosity.follow_seed(venv.unwrapped._seeds[0])
        self._nested_actions = isinstance(venv.action_space, spaces.Dict | spaces.Tuple)
        # Without a monitor inside, evaluate_policy would count the bonus as return.
        monitored = is_vecenv_wrapped(venv, VecMonitor) or venv.env_is_wrapped(Monitor)[0]
        VecEnvWrapper.__init__(self, venv if monitored else VecTaskMonitor(venv))

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self.curiosity.follow_seed(seed)
        return self.venv.seed(seed)

    def reset(self) -> VecEnvObs:
        obs = self.venv.reset()
        self._start(obs)
        return obs

    def step_async(self, actions: np.ndarray) -> None:
        if self._nested_actions:  # a VecEnv takes these as a list
            self._recorder.act_each(actions)
        else:
            self._recorder.act(actions)
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, dones, infos = self.venv.step_wait()
        try:
            final_obs = {index: infos[index]["terminal_observation"] for index in dones.nonzero()[0].tolist()}
        except KeyError:
            raise ValueError(
                "A VecEnv must give each episode's last observation in info['terminal_observation']."
            ) from None
        task_rewards = rewards.tolist()
        bonuses = self._bonuses(self._recorder.step(obs, task_rewards, dones, infos, final_obs))
        for info, task_reward, bonus in zip(infos, task_rewards, bonuses.tolist(), strict=True):
            info["extrinsic_reward"] = task_reward + 0.0
            info["intrinsic_reward"] = bonus
        return obs, self._task_weight * rewards + bonuses, dones, infos

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        results = self.venv.env_method(method_name, *args, indices=indices, **kwargs)
        if method_name == "compute_reward":  # how HER relabels
            return [self._relabel(result, kwargs.get("info", args[-1] if args else None)) for result in results]
        return results
