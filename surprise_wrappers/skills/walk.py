"""An env, and where the learner stands in it."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np

from surprise_wrappers.skills.discrete import key_of
from surprise_wrappers.skills.repertoire import Key, event_names, events_in

Events = Callable[[Any, Any, Any, dict[str, Any]], Any]  # (obs, action, next_obs, info) -> names


class Walk:
    def __init__(self, env: gym.Env, actions: Sequence[Any], events: Events | None, seed: int) -> None:
        self.env, self._actions, self._events = env, actions, events
        self._seed: dict[str, Any] = {"seed": seed}
        self._masks = env.get_wrapper_attr("action_masks") if env.has_wrapper_attr("action_masks") else None
        self._everything = self.mask = np.ones(len(actions), bool)
        self.key: Key = ()
        self.over, self.running = True, 0

    def _arrive(self, obs: Any, info: dict[str, Any]) -> None:
        self.obs, self.key = obs, key_of(obs)
        mask = self._masks() if self._masks else info.get("action_mask")
        self.mask = self._everything if mask is None or self.over else np.array(mask, bool)
        if self.mask.shape != self._everything.shape or 1 not in self.mask.tobytes():
            self.over = True
            raise ValueError(
                f"An action mask needs {len(self._actions)} truth values, one or more of them true, but is {mask!r}."
            )

    def reset(self, **arguments: Any) -> None:
        obs, info = self.env.reset(**self._seed | arguments)
        self._seed, self.over, self.running = {}, False, 0
        self._arrive(obs, info)

    def step(self, action: int) -> tuple[float, bool, Sequence[str]]:
        """The reward, whether the episode terminated, and the salient events."""
        # The env may reuse its array.
        before = self.obs if self._events is None or isinstance(self.obs, int) else deepcopy(self.obs)
        obs, reward, terminated, truncated, info = self.env.step(self._actions[action])
        self.over = terminated or truncated
        self._arrive(obs, info)
        if not math.isfinite(reward):
            raise ValueError(f"The env's reward is {reward}. Nothing was learned from that step.")
        events = events_in(info) if self._events is None else self._events(before, self._actions[action], obs, info)
        return float(reward), bool(terminated), event_names(events)
