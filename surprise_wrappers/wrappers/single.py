"""The bonus for one Gymnasium env."""

from collections.abc import Callable
from typing import Any, Unpack

import gymnasium as gym
from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.monitor import Monitor

from surprise_wrappers.options import Options, takes_options
from surprise_wrappers.wrappers.base import WRAPPED_TWICE, BonusWrapper, refuse_zoo_wrapper_keys
from surprise_wrappers.wrappers.kinds import env_name, require_kind
from surprise_wrappers.wrappers.monitor import TaskMonitor, WatchedInfo, hide_record


@takes_options
class IntrinsicRewardWrapper(BonusWrapper, gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Adds an exploration bonus to an env's reward.

    ```pycon
    >>> env = IntrinsicRewardWrapper(gym.make("CartPole-v1"), bonus="surprisal", eta=0.1)
    >>> obs, info = env.reset(seed=0)
    >>> obs, reward, terminated, truncated, info = env.step(0)
    >>> info  # there is no bonus before the first fit
    {'extrinsic_reward': 1.0, 'intrinsic_reward': 0.0}

    ```
    """

    def __init__(self, env: gym.Env, **options: Unpack[Options]) -> None:
        require_kind(env, gym.Env)
        refuse_zoo_wrapper_keys()
        if is_wrapped(env, IntrinsicRewardWrapper):
            raise ValueError(WRAPPED_TWICE)
        gym.utils.RecordConstructorArgs.__init__(self, **options)  # which copies a bonus while it is still unused
        self._set_up(env.observation_space, env.action_space, 1, env_name(env), options)
        self._under_sb3 = False
        # Finding no Monitor, SB3 would put one outside, and log the bonus as return.
        gym.Wrapper.__init__(self, env if is_wrapped(env, Monitor) else TaskMonitor(env))
        self._hides_record = is_wrapped(self.env, TaskMonitor) and not is_wrapped(
            env, gym.wrappers.RecordEpisodeStatistics
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._under_sb3 = self._check_order()
        obs, info = self.env.reset(seed=seed, options=options)
        self.intrinsic_reward.follow_seed(seed)
        self.begin_episodes(obs)
        return obs, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._recorder.act(action)
        obs, reward, terminated, truncated, info = self.env.step(action)
        reward = info["extrinsic_reward"] = float(reward)
        done = terminated or truncated
        step = self._recorder.step(obs, reward, (info,), ([0] * bool(terminated), 0) if done else None)
        bonus = info["intrinsic_reward"] = self.intrinsic_reward.pay(step).item()
        if done and self._hides_record and "episode" in info:
            info = hide_record(info)
        if done and self._under_sb3:
            info = WatchedInfo({key: info[key] for key in info})
        return obs, self._task_weight * reward + bonus, terminated, truncated, info

    @property
    def compute_reward(self) -> Callable[[Any, Any, Any], Any]:
        """A goal env's reward function with the bonus added, which keeps HER from dropping it."""
        inner = self.env.get_wrapper_attr("compute_reward")
        return lambda achieved_goal, desired_goal, info: self._relabel(inner(achieved_goal, desired_goal, info), info)
