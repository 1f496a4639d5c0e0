"""The bonus for a Gymnasium vector env, for CleanRL-style loops."""

from typing import Any, Unpack

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from surprise_wrappers.options import Options, takes_options
from surprise_wrappers.wrappers.base import WRAPPED_TWICE, BonusWrapper
from surprise_wrappers.wrappers.kinds import env_name, require_kind


@takes_options
class IntrinsicRewardWrapper(BonusWrapper, VectorWrapper):
    """Adds an exploration bonus to every env's reward, from one shared model, in any autoreset mode.

    ```pycon
    >>> import gymnasium as gym
    >>> envs = IntrinsicRewardWrapper(gym.make_vec("CartPole-v1", num_envs=3))
    >>> obs, infos = envs.reset(seed=0)
    >>> obs, rewards, terminated, truncated, infos = envs.step(envs.action_space.sample())
    >>> infos["extrinsic_reward"]
    array([1., 1., 1.])

    ```
    """

    def __init__(self, env: VectorEnv, **options: Unpack[Options]) -> None:
        require_kind(env, VectorEnv)
        VectorWrapper.__init__(self, env)
        self._set_up(env.single_observation_space, env.single_action_space, env.num_envs, env_name(env), options)
        # Sync and async envs write their mode into metadata that all envs of a class share.
        mode = getattr(env.unwrapped, "autoreset_mode", env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._mode = AutoresetMode(mode)
        self._everyone = np.ones(env.num_envs, bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._check_order()
        mask = options.get("reset_mask") if options else None  # read first: the env takes it out
        obs, infos = self.env.reset(seed=seed, options=options)
        self.intrinsic_reward.follow_seed(seed[0] if np.ndim(seed) else seed)
        self.begin_episodes(obs, mask)
        return obs, infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        self._recorder.act(actions)
        obs, rewards, terminated, truncated, infos = self.env.step(actions)
        if not isinstance(infos, dict):
            raise TypeError("The bonus needs infos as a dict of arrays. Put DictInfoToList outside it.")
        if "intrinsic_reward" in infos or "intrinsic_reward" in infos.get("final_info", ()):
            raise ValueError(WRAPPED_TWICE)
        dones, last_obs = np.logical_or(terminated, truncated), None
        ended = dones.nonzero()[0].tolist()
        if ended and self._mode is AutoresetMode.SAME_STEP:
            last_obs = {env: infos["final_obs"][env] if "final_obs" in infos else None for env in ended}
        task_rewards = np.array(rewards, float)
        ends = (np.asarray(terminated, bool), dones) if ended else None
        step = self._recorder.step(obs, task_rewards, infos, ends, last_obs)
        bonuses, everyone = self.intrinsic_reward.pay(step).astype(float), self._everyone.copy()
        rewards_info = {
            "extrinsic_reward": task_rewards,
            "_extrinsic_reward": everyone,
            "intrinsic_reward": bonuses,
            "_intrinsic_reward": everyone,
        }
        return obs, self._total(task_rewards, bonuses), terminated, truncated, infos | rewards_info
