"""The monitors that the wrappers put inside themselves, so that SB3 reports the task's return."""

import time
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.monitor import Monitor

from surprise_wrappers.internals import outer_layers, restart_monitor
from surprise_wrappers.wrappers.order import refuse_outer_layers


class _EndInfo(dict[str, Any]):
    """An episode's last info, whose ``episode`` record shows only once an SB3 VecEnv has handled it.

    Gymnasium's ``RecordEpisodeStatistics`` fails if it finds that key, and SB3 logs nothing without it.
    """

    hidden = True

    def __setitem__(self, key: str, value: Any) -> None:
        self.hidden &= key not in ("terminal_observation", "episode")
        super().__setitem__(key, value)

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) and not (self.hidden and key == "episode")

    def items(self) -> Any:
        return {key: self[key] for key in self if key in self}.items()

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return _EndInfo if self.hidden else dict, (dict(self),)


class _ReceivedInfo(dict[str, Any]):
    """A VecMonitor copies an episode's last info, and that is the only sign of one in another process."""

    def copy(self) -> dict[str, Any]:
        layers, under_sb3 = outer_layers(1)
        refuse_outer_layers(layers, "IntrinsicRewardWrapper", under_sb3)
        return dict(self)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return dict, (dict(self),)


class WatchedInfo(dict[str, Any]):
    """An episode's last info, on its way to an SB3 VecEnv."""

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return _ReceivedInfo, (dict(self),)


class TaskMonitor(Monitor, gym.utils.RecordConstructorArgs):
    """A Monitor that ``gym.make(env.spec)`` can rebuild."""

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        Monitor.__init__(self, env)
        if is_wrapped(env, gym.wrappers.Autoreset):
            self.step = self._step_or_reset  # type: ignore[method-assign]

    def _step_or_reset(self, action: Any) -> Any:
        return self.env.step(action) if restart_monitor(self) else Monitor.step(self, action)


def hide_record(info: dict[str, Any]) -> dict[str, Any]:
    """A copy of an episode's last info in which Gymnasium's recorders do not notice the Monitor's record."""
    hidden = _EndInfo(info)
    del info["episode"]  # the env may hand out the same dict again
    return hidden


class EpisodeRecords:
    """What a VecMonitor does, with no layer of its own and no loop over the envs that go on."""

    def __init__(self, num_envs: int) -> None:
        self._returns, self._starts = np.zeros(num_envs), np.zeros(num_envs, int)
        self._steps, self._start_time = 0, time.time()

    def restart(self, envs: Any = ...) -> None:
        self._returns[envs], self._starts[envs] = 0, self._steps

    def add(self, rewards: np.ndarray, ended: list[int], infos: list[dict[str, Any]]) -> None:
        """Put the record of each ended episode in a copy of its info, unless the env keeps records itself."""
        self._returns += rewards
        self._steps += 1
        for env in ended:
            if infos[env].get("episode") is None:
                length, elapsed = self._steps - self._starts.item(env), time.time() - self._start_time
                record = {"r": round(self._returns.item(env), 6), "l": length, "t": round(elapsed, 6)}
                infos[env] = {**infos[env], "episode": record}
            self.restart(env)
