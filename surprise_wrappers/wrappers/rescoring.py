"""Between a wrapper's bonus and an ``IntrinsicReplayBuffer``."""

from typing import Any

import numpy as np

from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.replay.intrinsic import NOT_CONNECTED
from surprise_wrappers.reward import IntrinsicReward


class Rescorer:
    """A record is the transition as the bonus saw it, and then what each of its parts kept. NaN stands for nothing.

    The agent's own copy would not do: its actions are scaled, and outer wrappers may have changed its observations.
    """

    def __init__(self, reward: IntrinsicReward) -> None:
        self._reward, self._layout = reward, reward.encoder.layout
        sources, width = list(reward.bonus.sources().values()), self._layout.width
        self._columns = {source: width + place for place, source in enumerate(sources)}
        self.identity: dict[str, Any] = {
            **reward.encoder.identity(),
            "bonus": [source.describe() for source in sources],
        }
        self.blank = np.full(width + len(sources), np.nan, self._layout.dtype)
        self._step = np.tile(self.blank, (reward.num_envs, 1))
        self._paid: np.ndarray | None = None  # for the step that the buffer has yet to take
        self._payment: Any = None
        reward.on_paid = self._note
        reward.expect_replay()

    def _note(self, batch: Transitions, task_rewards: np.ndarray, paid: np.ndarray) -> None:
        step = self._step
        envs, payment = slice(None) if len(batch.rows) == len(step) else batch.env_indices, self._reward.payment
        if payment is not self._payment or type(envs) is not slice:  # otherwise the same places are filled again
            step[:], self._payment = np.nan, payment
        step[envs, : self._layout.width] = batch.rows
        for source, kept in payment.kept() if len(batch.rows) else ():
            step[envs, self._columns[source]] = kept
        self._task_rewards, self._paid = self._reward.settings.extrinsic_weight * task_rewards, paid

    def take_step(self, rewards: np.ndarray, records: np.ndarray) -> np.ndarray:
        if self._paid is None:
            raise RuntimeError(NOT_CONNECTED)
        for given, task, bonus in zip(rewards.tolist(), self._task_rewards.tolist(), self._paid.tolist(), strict=True):
            if abs(given - task - bonus) > 1e-3 * (abs(task) + abs(bonus)) + 1e-30:
                raise ValueError(
                    f"A wrapper outside the bonus changed a reward from {task + bonus:g} to {given:g}, so "
                    "IntrinsicReplayBuffer cannot renew the bonus in it. Put that wrapper inside the bonus."
                )
        records[:], self._paid = self._step, None
        return self._task_rewards

    def bonuses(self, records: np.ndarray) -> np.ndarray:
        reward, paid = self._reward, np.zeros(len(records), np.float32)
        known = records[:, 0] == records[:, 0]
        records = records if known.all() else records[known]
        if len(records):
            batch = Transitions(self._layout, np.ascontiguousarray(records[:, : self._layout.width]))
            kept = {source: records[:, column] for source, column in self._columns.items()}
            paid[known] = reward.payment.rescored(batch, kept, reward.present_eta())
        return paid
