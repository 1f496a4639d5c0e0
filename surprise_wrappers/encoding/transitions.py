"""The records that envs' steps become."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from surprise_wrappers.support.arrays import Array, arange

UNTOLD = -1
OUTCOME = np.dtype(
    [
        ("reward", float),  # the task's
        ("terminated", bool),
        ("done", bool),  # terminated or truncated
        ("counted", bool),  # False if the env only reset
        ("success", np.int8),  # 1 or 0 as the env or the user has told, or UNTOLD
    ],
    align=True,
)


def blank_outcomes(*shape: int) -> np.ndarray:
    outcomes = np.zeros(shape, OUTCOME)
    outcomes["counted"], outcomes["success"] = True, UNTOLD
    return outcomes


def map_arrays(function: Callable[..., Any], value: Any, *others: Any) -> Any:
    """Apply a function to each array of nested dicts and tuples, and to those in the same place in ``others``."""
    if isinstance(value, Mapping):
        return {key: map_arrays(function, part, *(other[key] for other in others)) for key, part in value.items()}
    if isinstance(value, tuple):
        return tuple(map_arrays(function, *parts) for parts in zip(value, *others, strict=True))
    return None if value is None else function(value, *others)


@dataclass(frozen=True)
class Layout:
    """The columns of a row: the observation, the action, and the observation's change.

    The observation and the action each end in one column per discrete entry, which holds a class index.
    """

    obs_width: int
    action_width: int
    obs_classes: tuple[int, ...] = ()
    action_classes: tuple[int, ...] = ()
    dtype: np.dtype = np.dtype(np.float32)  # noqa: RUF009
    image_entries: tuple[int, ...] = ()  # those of the observation that are features of an image

    @property
    def change_start(self) -> int:
        return self.obs_width + self.action_width

    @property
    def width(self) -> int:
        return self.change_start + self.obs_width

    @property
    def real_obs_width(self) -> int:
        return self.obs_width - len(self.obs_classes)

    @property
    def one_hot_widths(self) -> tuple[int, int]:
        """Of the observation and of the action, with each discrete entry one-hot."""
        obs, action = (sum(classes) - len(classes) for classes in (self.obs_classes, self.action_classes))
        return self.obs_width + obs, self.action_width + action

    def is_real(self) -> np.ndarray:
        """For each column of a row, whether it holds a real value and not a class."""
        obs = np.arange(self.obs_width) < self.real_obs_width
        action = np.arange(self.action_width) < self.action_width - len(self.action_classes)
        return np.concatenate([obs, action, obs])


@dataclass(slots=True)
class Transitions:
    """n true transitions (s, a, s').

    ``obs``, ``actions`` and ``next_obs`` are flat: real entries in the env's units or image features, then class
    indices. The fields after ``rows`` are None for transitions that are not a step's, such as stored ones.
    """

    layout: Layout
    rows: Array  # (n, layout.width)
    rewards: Array = None  # (n,), the task's
    terminated: Array = None  # (n,)
    dones: Array = None  # (n,): terminated or truncated
    env_indices: Array = None  # (n,): each row's env. One that made no transition has no row.
    raw_obs: Any = None  # as the env gave them, with a first axis of n, if the bonus sets uses_raw_obs
    raw_next_obs: Any = None
    infos: Any = None  # of all envs: a sequence of dicts, or a Gymnasium vector env's dict of arrays
    valid: Array = None  # (n,), for tensors on a GPU, where an env that made no transition keeps its row
    refilled: bool = False  # whether the next step comes in these same arrays

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def obs(self) -> Array:
        return self.rows[:, : self.layout.obs_width]

    @property
    def actions(self) -> Array:
        return self.rows[:, self.layout.obs_width : self.layout.change_start]

    @property
    def next_obs(self) -> Array:
        return self.obs + self.rows[:, self.layout.change_start :]

    def take(self, indices: Array) -> Transitions:
        """A copy of these rows."""
        flat = self.rows, self.rewards, self.terminated, self.dones, self.env_indices
        batch = Transitions(self.layout, *(None if each is None else each[indices] for each in flat))  # type: ignore[arg-type]
        batch.infos, batch.valid = self.infos, None if self.valid is None else self.valid[indices]
        if self.raw_next_obs is not None:
            raw = self.raw_obs, self.raw_next_obs
            batch.raw_obs, batch.raw_next_obs = map_arrays(lambda each: each[indices], raw)
        return batch

    def copy(self) -> Transitions:
        return self.take(arange(len(self), self.rows))

    def info(self, row: int) -> dict[str, Any]:
        """The info of one row's env, whichever way the infos are laid out."""
        return info_of(self.infos, int(self.env_indices[row]), bool(self.dones[row]))


def info_of(infos: Any, env: int, done: bool) -> dict[str, Any]:
    if not isinstance(infos, Mapping):
        return {} if infos is None else infos[env]
    if done and isinstance(infos.get("final_info"), Mapping):  # the rest is then the new episode's
        infos = infos["final_info"]
    return {
        key: info_of(value, env, False) if isinstance(value, Mapping) else value[env] if _has_rows(value) else value
        for key, value in infos.items()
        if not str(key).startswith("_") and (f"_{key}" not in infos or infos[f"_{key}"][env])
    }


def _has_rows(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


@dataclass(slots=True)
class Step:
    """One step of all the envs, on the host."""

    transitions: Transitions  # of the envs whose true successor is known
    outcomes: np.ndarray  # (num_envs,) of OUTCOME
    any_done: bool = False
    endings: tuple[np.ndarray, ...] = field(init=False)  # the outcomes' rewards, terminated and done

    def __post_init__(self) -> None:
        self.endings = self.outcomes["reward"], self.outcomes["terminated"], self.outcomes["done"]
