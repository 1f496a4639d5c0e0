"""Transitions of an env's spaces become rows, and bad ones are named."""

import math
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces

from surprise_wrappers.encoding.images import BYTES_ONLY
from surprise_wrappers.encoding.spaces import Encoder, batched
from surprise_wrappers.encoding.transitions import Layout, Step, Transitions, blank_outcomes
from surprise_wrappers.support.arrays import Array, arange, beside, join
from surprise_wrappers.support.compiled import compiled_in_place, inner

MISFITS = (ValueError, LookupError, TypeError, RuntimeError)


@inner
def is_sound(row: np.ndarray, obs_width: int, classes: np.ndarray) -> bool:
    """Whether a row is finite, and its observations' classes exist."""
    faults, change = 0, row[len(row) - obs_width :]
    for i in range(len(row)):
        faults += not abs(row[i]) < math.inf
    for k in range(len(classes)):
        i = obs_width - len(classes) + k
        faults += not (0 <= row[i] < classes[k] and 0 <= row[i] + change[i] < classes[k])
    return faults == 0


@compiled_in_place
def _sound_rows(rows: np.ndarray, obs_width: int, classes: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(rows)):
        out[k] = is_sound(rows[k], obs_width, classes)


def _column(name: str, value: Any, rows: Array) -> Array:
    column = beside(value, rows).reshape(-1)
    if len(column) != len(rows):
        raise ValueError(f"{name} must hold a value for each of the {len(rows)} envs, but holds {len(column)}.")
    return column


class RowEncoder:
    """Knows an env's spaces, and has no state."""

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        obs_keys: tuple[str, ...] | None,
        encoder: str,
    ) -> None:
        self.obs = obs = Encoder("observation", observation_space, obs_keys, encoder)
        self.action = action = Encoder("action", action_space, encoder=BYTES_ONLY)
        # VecNormalize rewrites a Dict space in place.
        self.observation_space, self.action_space = deepcopy(observation_space), action_space
        self.layout = Layout(obs.width, action.width, obs.classes, action.classes, obs.dtype, obs.image_entries)
        self.classes = np.array(obs.classes, float)

    def identity(self) -> dict[str, Any]:
        """What must be equal for a saved row to mean the same."""
        return {
            "observation space or obs_keys": self.obs.description,
            "action space": self.action.description,
            "width of a transition": self.layout.width,
        }

    def encode(self, obs: Any, actions: Any, next_obs: Any, keep_raw: bool) -> Transitions:
        """Any number of transitions, as arrays or as tensors on one device. Their values are not checked."""
        columns = {}
        given = [("obs", self.obs, obs), ("actions", self.action, actions), ("next_obs", self.obs, next_obs)]
        for name, encoder, value in given:
            try:
                columns[name] = encoder.encode(value, self.layout.dtype)
            except MISFITS as error:
                raise ValueError(f"{name} does not match its space: {error}") from error
        before, acted, after = columns.values()
        if not len(before) == len(acted) == len(after):
            counts = ", ".join(f"{name} has {len(part)}" for name, part in columns.items())
            raise ValueError(f"Each transition needs one row of each argument, but {counts}.")
        batch = Transitions(self.layout, join([before, acted, after - before]))
        if keep_raw:
            batch.raw_obs, batch.raw_next_obs = (batched(self.observation_space, each) for each in (obs, next_obs))
        return batch

    def describe_step(self, batch: Transitions, rewards: Any, terminated: Any, truncated: Any, valid: Any) -> Array:
        """Make a batch with a row for each env a step's, and return ``valid`` as a mask beside its rows, or None."""
        rows = batch.rows
        batch.rewards, batch.env_indices = _column("rewards", rewards, rows) * 1.0, arange(len(rows), rows)
        batch.terminated = _column("terminated", terminated, rows) != 0
        batch.dones = batch.terminated | (_column("truncated", truncated, rows) != 0)
        return None if valid is None else _column("valid", valid, rows) != 0

    def checked_step(self, batch: Transitions, valid: np.ndarray | None) -> Step:
        """From a step's batch on the host."""
        outcomes = blank_outcomes(len(batch))
        outcomes["reward"], outcomes["terminated"], outcomes["done"] = batch.rewards, batch.terminated, batch.dones
        step = Step(batch, outcomes, bool(np.count_nonzero(batch.dones)))
        if valid is not None and not valid.all():
            outcomes["counted"], step.transitions = valid | batch.dones, batch.take(np.flatnonzero(valid))
            self.refuse("Env {}", batch.env_indices, {"reward": batch.rewards[:, None]})
        self.check("Env {}", step.transitions)
        return step

    def sound(self, rows: np.ndarray) -> np.ndarray:
        """For each row, whether it may be stored."""
        _sound_rows(rows, self.layout.obs_width, self.classes, out := np.empty(len(rows), bool))
        return out

    def bad_entries(self, obs: np.ndarray) -> np.ndarray:
        """Which entries of flat observations are not finite, or are no class of their space."""
        faults, indices = ~np.isfinite(obs), obs[:, self.layout.real_obs_width :]
        faults[:, self.layout.real_obs_width :] |= (indices < 0) | (indices >= self.classes)
        return faults

    def refuse(self, who: str, indices: Any, fields: dict[str, np.ndarray]) -> None:
        """Raise for the first bad value, if there is one. ``who`` has a place for the row's entry of ``indices``."""
        for field, values in fields.items():
            faults = self.bad_entries(values) if field.endswith("observation") else ~np.isfinite(values)
            for row, column in np.argwhere(faults)[:1]:
                value, encoder = values[row, column], self.action if field == "action" else self.obs
                entry = "" if field == "reward" else f" at {encoder.entry_name(column)}"
                raise ValueError(
                    f"{who.replace('{}', str(indices[row]), 1)}: the {field} is "
                    f"{'outside its space' if np.isfinite(value) else value}{entry}. "
                    "It was not stored. Mend the env or the policy that produced it."
                )

    def check(self, who: str, batch: Transitions) -> None:
        """Raise if a batch on the host has a bad value."""
        rewards = np.zeros(len(batch)) if batch.rewards is None else batch.rewards
        if not (self.sound(batch.rows) & np.isfinite(rewards)).all():
            with np.errstate(invalid="ignore", over="ignore"):
                fields = {"observation": batch.obs, "action": batch.actions, "next observation": batch.next_obs}
            indices = range(len(batch)) if batch.env_indices is None else batch.env_indices
            self.refuse(who, indices, fields | {"reward": rewards[:, None]})
