"""What the three wrappers share."""

import io
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from surprise_wrappers import saving
from surprise_wrappers.archive import write_atomically
from surprise_wrappers.config import Settings
from surprise_wrappers.curiosity import Curiosity
from surprise_wrappers.recorder import Recorder
from surprise_wrappers.transitions import Transitions

WRAPPED_TWICE = "This env already pays an intrinsic reward, and would pay it twice. Keep one of the two wrappers."


def refuse_zoo_wrapper_keys() -> None:
    """Call from a wrapper's constructor. The zoo tells a wrapper nothing, so only the caller gives it away."""
    if sys._getframe(2).f_globals.get("__name__") == "rl_zoo3.utils":
        raise ValueError(
            "The zoo applies env_wrapper and vec_env_wrapper to evaluation and to enjoy too, where the bonus "
            "would count as return. Remove that entry and add this one, which wraps the training env alone:\n"
            "  callback:\n    - surprise_wrappers.IntrinsicRewardCallback: {bonus: auto}"
        )


class BonusWrapper:
    """Owns the core and the recorder, and gives every wrapper the same controls."""

    def _set_up(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        num_envs: int,
        name: str,
        options: Mapping[str, Any],
    ) -> None:
        settings = Settings.parse(options)
        self._recorder = Recorder(observation_space, action_space, num_envs, name, settings)
        self._task_weight = settings.extrinsic_weight
        self.curiosity = Curiosity(settings, self._recorder.layout, self._recorder.obs_encoder.dtype, num_envs)
        self._paid = np.zeros(num_envs, np.float32)
        self.frozen = False

    def _start(self, obs: Any, mask: np.ndarray | None = None) -> None:
        """The envs of ``mask``, or all, have been reset."""
        self.curiosity.start_episodes(mask)
        self._recorder.reset(obs, mask)

    def _bonuses(self, batch: Transitions) -> np.ndarray:
        """Score the batch, then learn from it. The result is good until the next step.

        An env that made no transition gets no bonus.
        """
        curiosity, bonuses = self.curiosity, self._paid
        if len(batch.rows) == len(bonuses):
            curiosity.score(batch, bonuses)
        else:
            bonuses[:] = 0
            if len(batch.rows):
                bonuses[batch.env_indices] = curiosity.score(batch)
        curiosity.observe(batch, not self.frozen)
        return bonuses

    def _relabel(self, task_rewards: Any, infos: Any) -> Any:
        """The rewards of hindsight-relabelled transitions, each with the bonus that it was paid."""
        single = isinstance(infos, Mapping)
        try:
            bonuses = infos["intrinsic_reward"] if single else np.array([info["intrinsic_reward"] for info in infos])
        except (KeyError, TypeError):
            raise ValueError(
                "compute_reward needs each step's info to include its bonus. With HER, pass "
                "replay_buffer_kwargs=dict(copy_info_dict=True). For the task's reward alone, "
                "call env.unwrapped.compute_reward."
            ) from None
        return self._task_weight * task_rewards + bonuses

    def freeze(self) -> None:
        """Stop learning. The bonus is still paid, from the model as it stands."""
        self.frozen = True

    def unfreeze(self) -> None:
        """Learn again."""
        self.frozen = False

    def save_state(self, path: str | os.PathLike[str]) -> None:
        """Write the model, optimiser, statistics, generator and memory to exactly this path."""
        write_atomically(path, lambda file: saving.write(file, self.curiosity, self._identity()))

    def load_state(self, path: str | os.PathLike[str]) -> None:
        """Go on from a saved state. If the file is damaged or does not match, nothing changes."""
        self._load_bytes(Path(path).expanduser().read_bytes(), str(path))

    def _load_bytes(self, data: bytes, source: str) -> None:
        self.curiosity = saving.read(data, source, self.curiosity, self._identity())

    def _dump_bytes(self, max_row_bytes: int) -> bytes:
        saving.write(file := io.BytesIO(), self.curiosity, self._identity(), max_row_bytes)
        return file.getvalue()

    def _identity(self) -> saving.Identity:
        bonus, obs = self.curiosity.bonus, self._recorder.obs_encoder
        return {
            "observation space or obs_keys": [obs.dtype.name, obs.description],
            "action space": self._recorder.action_encoder.description,
            "bonus": type(bonus).__name__,
            "lag": bonus.lag,
            **self.curiosity.settings.model_dump(include={"net_arch", "networks", "target", "fit", "scaling"}),
        }
