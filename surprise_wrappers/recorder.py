"""Turns the steps of n envs into checked transitions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from surprise_wrappers.config import Settings
from surprise_wrappers.spaces import Encoder
from surprise_wrappers.transitions import Layout, Transitions


def _finite(array: np.ndarray) -> bool:
    # Searching the bytes is several times quicker than ndarray.all() on a step's few values.
    return 0 not in np.isfinite(array).tobytes()


class Recorder:
    """Remembers each env's last observation, so that no pair ever spans a reset."""

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        num_envs: int,
        name: str,
        settings: Settings,
    ) -> None:
        device = settings.torch_device()
        self.encode_obs = Encoder("observation", observation_space, device, settings.obs_keys)
        self.encode_action = Encoder("action", action_space, device)
        obs, action = self.encode_obs, self.encode_action
        self.layout = Layout(obs.width, action.width, obs.classes, action.classes)
        self._name = name
        self._count = num_envs
        self._everyone = np.arange(num_envs)
        self._classes = np.array(obs.classes)
        self._obs = np.zeros((num_envs, obs.width), obs.dtype)
        # The envs whose next step is no transition, or None if there are none.
        self._idle: np.ndarray | None = np.ones(num_envs, dtype=bool)

    def reset(self, obs: Any, mask: np.ndarray | None = None) -> None:
        """Start new episodes in the envs of ``mask``, or in all."""
        self._obs = self.encode_obs(obs, self._count)
        self._idle = None if mask is None or self._idle is None else self._idle & ~mask
        if not (_finite(self._obs) and self._in_range(self._obs)):
            self._refuse(self._everyone, {"observation": self._obs})

    def skip_next(self, mask: np.ndarray) -> None:
        """The next step of these envs only resets them."""
        self._idle = mask.copy() if self._idle is None else self._idle | mask

    def step(
        self,
        actions: np.ndarray,
        obs: Any,
        rewards: np.ndarray,
        dones: Any,
        infos: Any,
        final_obs: Mapping[int, Any] | None = None,
    ) -> Transitions:
        """``actions`` are already encoded. ``final_obs`` has the true successor in envs that reset themselves."""
        before = self._obs
        after = self._obs = self.encode_obs(obs, self._count)
        if final_obs:
            after = after.copy()
            for index, final in final_obs.items():
                after[index] = self.encode_obs(final, 1)
        envs, idle = self._everyone, self._idle
        if idle is not None:
            self._idle = None
            (envs,) = (~idle).nonzero()
            before, actions, after, rewards = before[envs], actions[envs], after[envs], rewards[envs]
            dones = np.asarray(dones)[envs]
        rows = np.concatenate((before, actions, after - before), 1)
        if not (_finite(rows) and _finite(rewards) and self._in_range(after)):
            fields = {"observation": before, "action": actions, "next observation": after}
            self._refuse(envs, {**fields, "reward": rewards[:, None], "observation's change": after - before})
        return Transitions(self.layout, rows, rewards, dones, envs, infos)

    def _in_range(self, obs: np.ndarray) -> bool:
        return not self._classes.size or 1 not in self._strays(obs).tobytes()

    def _strays(self, obs: np.ndarray) -> np.ndarray:
        indices = obs[:, self.layout.real_obs_width :]
        return (indices < 0) | (indices >= self._classes)

    def _refuse(self, envs: np.ndarray, fields: dict[str, np.ndarray]) -> None:
        # A caller who catches the error can go on: a bad observation starts no transition.
        self.skip_next(~np.isfinite(self._obs).all(1) | self._strays(self._obs).any(1))
        for field, values in fields.items():
            bad = ~np.isfinite(values)
            if field.endswith("observation"):
                bad[:, self.layout.real_obs_width :] |= self._strays(values)
            for row, column in np.argwhere(bad):
                value = values[row, column]
                encoder = self.encode_action if field == "action" else self.encode_obs
                entry = "" if field == "reward" else f" at {encoder.entry_name(column)}"
                raise ValueError(
                    f"Env {envs[row]} ({self._name}): the {field} is "
                    f"{'outside its space' if np.isfinite(value) else value}{entry}. "
                    "Nothing from this step was stored. Mend the env or the policy that produced it."
                )
