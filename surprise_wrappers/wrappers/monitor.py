"""The monitors that the wrappers put inside themselves, so that SB3 reports the task's return."""

import inspect
from typing import Any

import gymnasium as gym
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecMonitor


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


class TaskMonitor(Monitor, gym.utils.RecordConstructorArgs):
    """A Monitor that ``gym.make(env.spec)`` can rebuild."""

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        Monitor.__init__(self, env)


def hide_record(info: dict[str, Any]) -> dict[str, Any]:
    """A copy of an episode's last info in which Gymnasium's recorders do not notice the Monitor's record."""
    hidden = _EndInfo(info)
    del info["episode"]  # the env may hand out the same dict again
    return hidden


class PicklableVecWrapper:
    """``VecEnvWrapper`` caches members that cannot be pickled, and recurses without end when unpickled."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "class_attributes"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, class_attributes=dict(inspect.getmembers(type(self))))


class VecTaskMonitor(PicklableVecWrapper, VecMonitor):
    """A VecMonitor that can be pickled."""
