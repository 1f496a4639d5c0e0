"""A replay buffer whose bonuses never go stale."""

from typing import Any, Protocol

import numpy as np
from stable_baselines3.common.buffers import DictReplayBuffer
from stable_baselines3.common.vec_env import VecNormalize

from surprise_wrappers.replay.indexed import IndexedReplayBuffer, take

NOT_CONNECTED = (
    "IntrinsicReplayBuffer is not connected to the bonus of the training env. Pass "
    "callback=IntrinsicRewardCallback() to learn, or IntrinsicRewardCallback(bonus='auto') if the env has no wrapper."
)


class Scorer(Protocol):
    """The bonus, as a buffer needs it. A record is the row of numbers from which a transition is scored again."""

    identity: dict[str, Any]  # what must be equal for records to mean the same
    blank: np.ndarray  # the record of a transition that is paid nothing

    def take_step(self, rewards: np.ndarray, records: np.ndarray) -> np.ndarray:
        """Fill in the records of the step that gave these rewards, and return those without the bonus."""

    def bonuses(self, records: np.ndarray) -> np.ndarray: ...


class IntrinsicReplayBuffer(IndexedReplayBuffer):
    """Stores the task's reward, and adds the present bonus to each batch. It needs ``IntrinsicRewardCallback``.

    It takes the options of ``PrioritizedReplayBuffer``, and is prioritized if ``PrioritizedReplayCallback`` runs too.
    """

    scorer: Scorer | None = None
    records: Any = None  # (steps, envs, a record's width), once it has been connected
    _identity: dict[str, Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "scorer": None}

    def connect(self, scorer: Scorer) -> None:
        if self.records is None or not self.size():
            self.records = np.zeros((*self.rewards.shape, len(scorer.blank)), scorer.blank.dtype)
            self.records[: self.size()], self._identity = scorer.blank, scorer.identity
        for name, theirs in (self._identity or {}).items():
            if theirs != (ours := scorer.identity[name]):
                raise ValueError(
                    f"The replay buffer was filled with a different {name}: {theirs!s:.200} there, {ours!s:.200} here. "
                    "Build the wrapper with the env and options that filled it, or empty it with reset()."
                )
        self.scorer = scorer

    def add(self, obs: Any, next_obs: Any, action: Any, reward: Any, done: Any, infos: Any) -> None:
        """A transition from elsewhere, such as a demonstration, keeps its reward and gets no bonus."""
        if "intrinsic_reward" in infos[0]:
            reward = self._connected().take_step(reward, self.records[self.pos])
        elif self.records is not None:
            self.records[self.pos] = np.nan
        super().add(obs, next_obs, action, reward, done, infos)

    def sample(self, batch_size: int, env: VecNormalize | None = None) -> Any:
        self._connected()
        return super().sample(batch_size, env)

    def rewards_at(self, indices: np.ndarray) -> np.ndarray:
        return super().rewards_at(indices) + self._connected().bonuses(take(self.records, indices))

    def _connected(self) -> Scorer:
        if self.scorer is None:
            raise RuntimeError(NOT_CONNECTED)
        return self.scorer


class IntrinsicDictReplayBuffer(IntrinsicReplayBuffer, DictReplayBuffer):
    """What ``IntrinsicReplayBuffer`` builds for Dict observations."""


IntrinsicReplayBuffer.for_dicts = IntrinsicDictReplayBuffer
