"""The bonus for a Stable-Baselines3 VecEnv."""

from collections.abc import Sequence
from typing import Any, Unpack

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecMonitor, VecNormalize, is_vecenv_wrapped
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvObs, VecEnvStepReturn

from surprise_wrappers.internals import PicklableVecWrapper, pending_seed
from surprise_wrappers.options import Options, takes_options
from surprise_wrappers.wrappers import simulators
from surprise_wrappers.wrappers.base import WRAPPED_TWICE, BonusWrapper, refuse_zoo_wrapper_keys
from surprise_wrappers.wrappers.kinds import env_name, require_kind
from surprise_wrappers.wrappers.monitor import EpisodeRecords
from surprise_wrappers.wrappers.single import IntrinsicRewardWrapper


@takes_options
class VecIntrinsicRewardWrapper(BonusWrapper, PicklableVecWrapper, VecEnvWrapper):
    """Adds an exploration bonus to every env's reward, from one shared model.

    ```pycon
    >>> from stable_baselines3.common.env_util import make_vec_env
    >>> envs = VecIntrinsicRewardWrapper(make_vec_env("MountainCar-v0", n_envs=2), bonus="learning_progress")
    >>> obs = envs.reset()
    >>> obs, rewards, dones, infos = envs.step(np.array([0, 2]))
    >>> infos[0]["extrinsic_reward"]
    -1.0

    ```
    """

    def __init__(self, venv: VecEnv, **options: Unpack[Options]) -> None:
        require_kind(venv, VecEnv)
        refuse_zoo_wrapper_keys()
        if is_vecenv_wrapped(venv, VecIntrinsicRewardWrapper) or pays_in_each_env(venv):
            raise ValueError(WRAPPED_TWICE)
        if is_vecenv_wrapped(venv, VecNormalize):
            raise ValueError(
                "The bonus must go inside VecNormalize: VecNormalize(VecIntrinsicRewardWrapper(envs)). Outside it, "
                "the model sees drifting observations, and off-policy agents store the reward without the bonus."
            )
        VecEnvWrapper.__init__(self, venv)
        self._set_up(venv.observation_space, venv.action_space, venv.num_envs, env_name(venv), options)
        self.intrinsic_reward.follow_seed(pending_seed(venv))
        # Some simulators hand out the next episode's first observation as the terminal one.
        self._recorder.doubts_last_obs = self._simulator = not simulators.is_sb3s_own(venv)
        self._one_call, self._actions = simulators.steps_in_one_call(venv), np.zeros(0)
        self._nested_actions = isinstance(venv.action_space, gym.spaces.Dict | gym.spaces.Tuple)
        # Without a monitor inside, evaluate_policy would count the bonus as return.
        monitored = is_vecenv_wrapped(venv, VecMonitor) or simulators.wraps_each_env_in(venv, Monitor)
        self._records = None if monitored else EpisodeRecords(venv.num_envs)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self.intrinsic_reward.follow_seed(seed)
        return self.venv.seed(seed)

    def reset(self) -> VecEnvObs:
        self._check_order()
        obs = self.venv.reset()
        self.begin_episodes(obs)
        if self._records:
            self._records.restart()
        return obs

    def step_async(self, actions: np.ndarray) -> None:
        if self._nested_actions:  # a VecEnv takes these as a list
            self._recorder.act_each(actions)
        else:
            self._recorder.act(actions)
        if self._one_call:
            self._actions = actions
        else:
            self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, dones, infos = self.venv.step(self._actions) if self._one_call else self.venv.step_wait()
        if self._simulator:
            rewards, dones = np.asarray(rewards).ravel(), np.asarray(dones).ravel()
            if len(infos) != len(dones):  # an agent reads an env's own info only when its episode ends
                infos = [infos[0] if infos else {}] * len(dones)
        ended, ends, last_obs = dones.nonzero()[0].tolist(), None, None
        shared = simulators.is_shared(infos)
        infos = [dict(info) for info in infos] if shared else list(infos)
        if ended:
            # A dict that several ended envs share can hold the last observation of only one.
            last_obs = {env: None if shared and ended[1:] else infos[env].get("terminal_observation") for env in ended}
            ends = [env for env in ended if not infos[env].get("TimeLimit.truncated")], ended
        if self._records:
            self._records.add(rewards, ended, infos)
        bonuses = self.intrinsic_reward.pay(self._recorder.step(obs, rewards, infos, ends, last_obs))
        for info, task_reward, bonus in zip(infos, rewards.tolist(), bonuses.tolist(), strict=True):
            info["extrinsic_reward"] = task_reward + 0.0
            info["intrinsic_reward"] = bonus
        return obs, self._total(rewards, bonuses), dones, infos

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        results = self.venv.env_method(method_name, *args, indices=indices, **kwargs)
        if method_name == "compute_reward":  # how HER relabels
            return [self._relabel(result, kwargs.get("info", args[-1] if args else None)) for result in results]
        if method_name == "reset":  # its observations have not passed through the VecEnv's wrappers
            mask = np.zeros(self.num_envs, bool)
            mask[list(self._get_indices(indices))] = True
            self.intrinsic_reward.reset(mask)
            self._recorder.skip_next(mask)
            if self._records:
                self._records.restart(mask)
        return results

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        if wrapper_class is Monitor:  # this is how SB3 asks whether infos carry the episodes' records
            return [True for _ in self._get_indices(indices)]
        return self.venv.env_is_wrapped(wrapper_class, indices)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "render_mode":  # every VecEnv wrapper asks for it, and a simulator may have no get_attr
            return [getattr(self.venv, attr_name, None) for _ in self._get_indices(indices)]
        return self.venv.get_attr(attr_name, indices)


def pays_in_each_env(venv: VecEnv) -> bool:
    return simulators.is_sb3s_own(venv) and any(venv.env_is_wrapped(IntrinsicRewardWrapper))
