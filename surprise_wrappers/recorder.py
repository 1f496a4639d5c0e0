"""Turns the steps of n envs into checked transitions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from surprise_wrappers.config import Settings
from surprise_wrappers.spaces import Encoder
from surprise_wrappers.transitions import Layout, Transitions

_MISFITS = (ValueError, LookupError, TypeError)


def _misfit(field: str, error: Exception) -> ValueError:
    return ValueError(f"The {field} does not match the env's {field} space: {error}")


class Recorder:
    """Remembers each env's last observation, so that no pair ever spans a reset.

    A step's rows are put together in place, because at a few envs each new array has a visible cost.
    """

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        num_envs: int,
        name: str,
        settings: Settings,
    ) -> None:
        device = settings.torch_device()
        self.obs_encoder = obs = Encoder("observation", observation_space, device, settings.obs_keys)
        self.action_encoder = action = Encoder("action", action_space, device)
        self.layout = Layout(obs.width, action.width, obs.classes, action.classes)
        self._name = name
        self._everyone = np.arange(num_envs)
        self._classes = np.array([obs.classes], float)
        self._values = np.zeros(num_envs * (self.layout.width + 1), obs.dtype)  # the rows, then the rewards
        # The envs whose next step is no transition, or None if there are none.
        self._idle: np.ndarray | None = np.ones(num_envs, dtype=bool)
        self._kept = list(vars(self))
        self._make_views()

    def _make_views(self) -> None:
        count, layout = len(self._everyone), self.layout
        self._rows, self._rewards = self._values[:-count].reshape(count, -1), self._values[-count:]
        self._obs, self._actions, self._change = np.split(
            self._rows, [layout.obs_width, layout.change_start], 1
        )
        self._next_obs, self._one_obs = np.zeros_like(self._obs), np.zeros_like(self._obs[:1])
        self._write_next_obs = self.obs_encoder.writer(self._next_obs)
        self._write_one_obs = self.obs_encoder.writer(self._one_obs)
        self._write_actions = self.action_encoder.writer(self._actions)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*self._kept, "_kept")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make_views()

    def reset(self, obs: Any, mask: np.ndarray | None = None) -> None:
        """Start new episodes in the envs of ``mask``, or in all."""
        try:
            self._write_next_obs(obs)
        except _MISFITS as error:
            raise _misfit("observation", error) from error
        self._obs[...] = self._next_obs
        self._idle = None if mask is None or self._idle is None else self._idle & ~mask
        if self._faults(self._obs).any():
            self._refuse({"observation": self._obs}, self._everyone)

    def skip_next(self, mask: np.ndarray) -> None:
        """The next step of these envs only resets them."""
        self._idle = mask.copy() if self._idle is None else self._idle | mask

    def act(self, actions: Any, listed: bool = False) -> None:
        """Note a batch of actions, or a list with one for each env, before the env can change them."""
        try:
            if listed:
                for index, action in enumerate(actions):
                    self.action_encoder.writer(self._actions[index : index + 1])(action)
            else:
                self._write_actions(actions)
        except _MISFITS as error:
            raise _misfit("action", error) from error

    def step(
        self, obs: Any, rewards: Any, dones: Any, infos: Any, final_obs: Mapping[int, Any] | None = None
    ) -> Transitions:
        """``final_obs`` has the true successor in the envs that have already reset themselves."""
        after = self._next_obs
        try:
            self._write_next_obs(obs)
            if final_obs:
                after = after.copy()
                for index, final in final_obs.items():
                    self._write_one_obs(final)
                    after[index] = self._one_obs
        except _MISFITS as error:
            raise _misfit("observation", error) from error
        np.subtract(after, self._obs, self._change)
        self._rewards[...] = rewards
        if self._idle is None:
            batch = Transitions(self.layout, self._rows.copy(), rewards, dones, self._everyone, infos)
        else:
            (envs,) = (~self._idle).nonzero()
            batch = Transitions(
                self.layout, self._rows[envs], np.take(rewards, envs), np.take(dones, envs), envs, infos
            )
            self._idle = None
        self._obs[...] = self._next_obs
        # Searching the bytes is several times quicker than ndarray.all() on a step's few values.
        if 0 in np.isfinite(self._values).tobytes() or (
            self.layout.obs_classes and self._faults(after).any()
        ):
            envs = self._everyone[batch.env_indices]
            fields = {
                "observation": batch.obs,
                "action": batch.actions,
                "next observation": after[envs],
                "reward": self._rewards[envs, None],
                "observation's change": self._change[envs],
            }
            self._refuse(fields, envs)
        return batch

    def _faults(self, obs: np.ndarray) -> np.ndarray:
        """Which entries are not finite, or are no class of their space."""
        faults, indices = ~np.isfinite(obs), obs[:, self.layout.real_obs_width :]
        faults[:, self.layout.real_obs_width :] |= (indices < 0) | (indices >= self._classes)
        return faults

    def _refuse(self, fields: dict[str, np.ndarray], envs: np.ndarray) -> None:
        # A caller who catches the error can go on: a bad observation starts no transition.
        self.skip_next(self._faults(self._obs).any(1))
        for field, values in fields.items():
            for row, column in np.argwhere(
                self._faults(values) if field.endswith("observation") else ~np.isfinite(values)
            ):
                value = values[row, column]
                encoder = self.action_encoder if field == "action" else self.obs_encoder
                entry = "" if field == "reward" else f" at {encoder.entry_name(column)}"
                raise ValueError(
                    f"Env {envs[row]} ({self._name}): the {field} is "
                    f"{'outside its space' if np.isfinite(value) else value}{entry}. "
                    "Nothing from this step was stored. Mend the env or the policy that produced it."
                )
