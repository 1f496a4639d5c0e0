"""The bonus for a Gymnasium vector env, for CleanRL-style loops."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from surprise_wrappers.wrappers.base import WRAPPED_TWICE, BonusWrapper
from surprise_wrappers.wrappers.kinds import env_name, require_kind

__all__ = ["IntrinsicRewardWrapper"]


class IntrinsicRewardWrapper(BonusWrapper, VectorWrapper):
    """Adds a surprise bonus to every env's reward, from one shared model, in any autoreset mode.

    >>> import gymnasium as gym
    >>> envs = IntrinsicRewardWrapper(gym.make_vec("CartPole-v1", num_envs=3))
    >>> obs, infos = envs.reset(seed=0)
    >>> obs, rewards, terminated, truncated, infos = envs.step(envs.action_space.sample())
    >>> infos["extrinsic_reward"]
    array([1., 1., 1.])
    """

    def __init__(self, env: VectorEnv, **options: Any) -> None:
        require_kind(env, VectorEnv)
        VectorWrapper.__init__(self, env)
        self._set_up(env.single_observation_space, env.single_action_space, env.num_envs, env_name(env), options)
        # Sync and async envs write their mode into metadata that all envs of a class share.
        mode = getattr(env.unwrapped, "autoreset_mode", env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._mode = AutoresetMode(mode)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        mask = options.get("reset_mask") if options else None  # read first: the env takes it out
        obs, infos = self.env.reset(seed=seed, options=options)
        self.curiosity.follow_seed(seed[0] if np.ndim(seed) else seed)
        self._start(obs, mask)
        return obs, infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        recorder = self._recorder
        recorder.act(actions)
        obs, rewards, terminated, truncated, infos = self.env.step(actions)
        if not isinstance(infos, dict):
            raise TypeError("The bonus needs infos as a dict of arrays. Put DictInfoToList outside it.")
        if "intrinsic_reward" in infos or "intrinsic_reward" in infos.get("final_info", ()):
            raise ValueError(WRAPPED_TWICE)
        dones = terminated | truncated
        ended = dones.nonzero()[0].tolist()
        same_step = self._mode is AutoresetMode.SAME_STEP
        final_obs = {index: infos["final_obs"][index] for index in ended} if same_step else None
        task_rewards = np.array(rewards, float)
        try:
            batch = recorder.step(obs, task_rewards.tolist(), dones, infos, final_obs)
        finally:
            if ended and not same_step:
                recorder.skip_next(dones)
        bonuses = self._bonuses(batch)
        everyone = np.ones(len(bonuses), dtype=bool)
        rewards_info = {
            "extrinsic_reward": task_rewards,
            "_extrinsic_reward": everyone,
            "intrinsic_reward": bonuses.astype(float),
            "_intrinsic_reward": everyone,
        }
        return obs, self._task_weight * task_rewards + bonuses, terminated, truncated, infos | rewards_info
