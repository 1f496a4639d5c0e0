"""Turns the steps of n envs into checked transitions."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from surprise_wrappers.compiled import bind, compiled
from surprise_wrappers.config import Settings
from surprise_wrappers.spaces import Encoder
from surprise_wrappers.transitions import Layout, Transitions

_MISFITS = (ValueError, LookupError, TypeError)


def _misfit(error: Exception) -> ValueError:
    return ValueError(f"The observation does not match the env's observation space: {error}")


@compiled
def _close_rows(
    inputs: np.ndarray, classes: np.ndarray, upcoming: np.ndarray, rows: np.ndarray, after: np.ndarray
) -> bool:
    """Fill ``rows`` from the inputs and what came after, move the inputs on, and say whether all is well.

    It is compiled because, for a few envs, each NumPy call would cost more than all of this.
    """
    width, faults = after.shape[1], 0
    for env in range(len(rows)):
        before, row = inputs[env], rows[env]
        change = row[len(before) :]
        for i in range(len(before)):
            row[i] = before[i]
        for i in range(width):
            change[i] = after[env, i] - before[i]
        for i in range(len(row)):
            faults += not abs(row[i]) < np.inf
        for i in range(len(classes)):
            faults += not 0 <= after[env, width - len(classes) + i] < classes[i]
        for i in range(width):
            before[i] = upcoming[env, i]
    return faults == 0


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
        self._classes = np.array(obs.classes, float)
        self._inputs = np.zeros((num_envs, self.layout.change_start), obs.dtype)  # observations and actions
        # The envs whose next step is no transition, or None if there are none.
        self._idle: np.ndarray | None = np.ones(num_envs, dtype=bool)
        self._kept = list(vars(self))
        self._make_views()

    def _make_views(self) -> None:
        self._obs, self._actions = np.split(self._inputs, [self.layout.obs_width], 1)
        self._batch = Transitions(
            self.layout,
            np.zeros((len(self._inputs), self.layout.width), self._inputs.dtype),
            env_indices=self._everyone,
        )
        self._next_obs, self._one_obs = np.zeros_like(self._obs), np.zeros_like(self._obs[:1])
        self._write_next_obs = self.obs_encoder.writer(self._next_obs)
        self._write_one_obs = self.obs_encoder.writer(self._one_obs)
        self._one_action = np.zeros_like(self._actions[:1])
        self._write_one_action = self.action_encoder.writer(self._one_action)
        # Takes a batch of actions. Call it before the step, in which the env may change them.
        self.act = self.action_encoder.writer(self._actions)
        fixed = self._inputs, self._classes, self._next_obs, self._batch.rows
        self._close_rows = bind(_close_rows, *fixed, later=(self._next_obs,))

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
            raise _misfit(error) from error
        self._idle = None if mask is None or self._idle is None else self._idle & ~mask
        # Closing a row, which is then dropped, both checks the observations and moves on to them.
        if not self._close_rows(self._next_obs):
            self._refuse({"observation": self._obs}, self._everyone)

    def skip_next(self, mask: np.ndarray) -> None:
        """The next step of these envs only resets them."""
        self._idle = mask.copy() if self._idle is None else self._idle | mask

    def act_each(self, actions: Iterable[Any]) -> None:
        """Like ``act``, for a list with one action for each env."""
        for index, action in enumerate(actions):
            self._write_one_action(action)
            self._actions[index] = self._one_action

    def step(
        self,
        obs: Any,
        rewards: list[float],
        dones: Any,
        infos: Any,
        final_obs: Mapping[int, Any] | None = None,
    ) -> Transitions:
        """The step's transitions, good until the next step.

        ``final_obs`` has the true successor in the envs that have already reset themselves.
        """
        after = self._next_obs
        try:
            self._write_next_obs(obs)
            if final_obs:
                after = after.copy()
                for index, final in final_obs.items():
                    self._write_one_obs(final)
                    after[index] = self._one_obs
        except _MISFITS as error:
            raise _misfit(error) from error
        batch = self._batch
        batch.rewards, batch.dones, batch.infos = rewards, dones, infos
        well = self._close_rows(after)
        if self._idle is not None:
            (envs,) = (~self._idle).nonzero()
            rewards = np.take(rewards, envs).tolist()
            batch = Transitions(self.layout, batch.rows[envs], rewards, np.take(dones, envs), envs, infos)
            self._idle = None
        if not (well and math.isfinite(sum(rewards))):
            envs = self._everyone[batch.env_indices]
            fields = {
                "observation": batch.obs,
                "action": batch.actions,
                "next observation": after[envs],
                "reward": np.reshape(rewards, (-1, 1)),
                "observation's change": batch.rows[:, self.layout.change_start :],
            }
            self._refuse(fields, envs)
            self._refuse({"observation": self._obs}, self._everyone)  # of an env that only reset
        return batch

    def _faults(self, obs: np.ndarray) -> np.ndarray:
        """Which entries are not finite, or are no class of their space."""
        faults, indices = ~np.isfinite(obs), obs[:, self.layout.real_obs_width :]
        faults[:, self.layout.real_obs_width :] |= (indices < 0) | (indices >= self._classes)
        return faults

    def _refuse(self, fields: dict[str, np.ndarray], envs: np.ndarray) -> None:
        # A caller who catches the error can go on: a bad observation starts no transition.
        self.skip_next(self._faults(self._obs).sum(1) > 0)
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
