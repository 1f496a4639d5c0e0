"""The batch record that wrappers make and bonuses read."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Layout:
    """The columns of a row: the observation, the action, and the observation's change.

    The observation and the action each end in one column per discrete entry, which holds a class index.
    """

    obs_width: int
    action_width: int
    obs_classes: tuple[int, ...] = ()
    action_classes: tuple[int, ...] = ()

    @property
    def change_start(self) -> int:
        return self.obs_width + self.action_width

    @property
    def width(self) -> int:
        return self.change_start + self.obs_width

    @property
    def real_obs_width(self) -> int:
        return self.obs_width - len(self.obs_classes)

    def is_real(self) -> np.ndarray:
        """For each column of a row, whether it holds a real value and not a class."""
        obs = np.arange(self.obs_width) < self.real_obs_width
        action = np.arange(self.action_width) < self.action_width - len(self.action_classes)
        return np.concatenate([obs, action, obs])


@dataclass(slots=True)
class Transitions:
    """n true transitions (s, a, s'), flattened, in the env's own units.

    The last four fields are None when past transitions are scored again to set the bonus's scale.
    """

    layout: Layout
    rows: np.ndarray  # (n, layout.width)
    rewards: Any = None  # n floats, the task's
    dones: Any = None  # n truth values: terminated or truncated
    env_indices: np.ndarray | None = None  # (n,)
    infos: Any = None  # of all envs: a sequence of dicts, or a Gymnasium vector env's dict of arrays

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def obs(self) -> np.ndarray:
        return self.rows[:, : self.layout.obs_width]

    @property
    def actions(self) -> np.ndarray:
        return self.rows[:, self.layout.obs_width : self.layout.change_start]

    @property
    def next_obs(self) -> np.ndarray:
        return self.obs + self.rows[:, self.layout.change_start :]
