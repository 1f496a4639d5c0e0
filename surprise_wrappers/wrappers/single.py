"""The bonus for one Gymnasium env."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.monitor import Monitor

from surprise_wrappers.wrappers.base import WRAPPED_TWICE, BonusWrapper, refuse_zoo_wrapper_keys
from surprise_wrappers.wrappers.kinds import env_name, require_kind
from surprise_wrappers.wrappers.monitor import TaskMonitor, hide_record


class IntrinsicRewardWrapper(BonusWrapper, gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Adds a surprise bonus to an env's reward. docs/usage.md lists the options.

    >>> env = IntrinsicRewardWrapper(gym.make("CartPole-v1"), bonus="surprisal", eta=0.1)
    >>> obs, info = env.reset(seed=0)
    >>> obs, reward, terminated, truncated, info = env.step(0)
    >>> info  # there is no bonus before the first fit
    {'extrinsic_reward': 1.0, 'intrinsic_reward': 0.0}
    """

    def __init__(self, env: gym.Env, **options: Any) -> None:
        require_kind(env, gym.Env)
        refuse_zoo_wrapper_keys()
        if is_wrapped(env, IntrinsicRewardWrapper):
            raise ValueError(WRAPPED_TWICE)
        self._set_up(env.observation_space, env.action_space, 1, env_name(env), options)
        gym.utils.RecordConstructorArgs.__init__(self, **options)
        # Finding no Monitor, SB3 would put one outside, and log the bonus as return.
        gym.Wrapper.__init__(self, env if is_wrapped(env, Monitor) else TaskMonitor(env))
        self._hides_record = is_wrapped(self.env, TaskMonitor) and not is_wrapped(
            env, gym.wrappers.RecordEpisodeStatistics
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(seed=seed, options=options)
        self.curiosity.follow_seed(seed)
        self._start(obs)
        return obs, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._recorder.act(action)
        obs, reward, terminated, truncated, info = self.env.step(action)
        reward = info["extrinsic_reward"] = float(reward)
        done = terminated or truncated
        batch = self._recorder.step(obs, [reward], (done,), (info,))
        bonus = info["intrinsic_reward"] = self._bonuses(batch).item()
        if done and self._hides_record and "episode" in info:
            info = hide_record(info)
        return obs, self._task_weight * reward + bonus, terminated, truncated, info

    @property
    def compute_reward(self) -> Callable[[Any, Any, Any], Any]:
        """A goal env's reward function with the bonus added, which keeps HER from dropping it."""
        inner = self.env.get_wrapper_attr("compute_reward")
        return lambda achieved_goal, desired_goal, info: self._relabel(inner(achieved_goal, desired_goal, info), info)
