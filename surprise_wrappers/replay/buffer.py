"""A prioritized replay buffer for SB3's off-policy agents."""

from typing import Any

from stable_baselines3.common.buffers import DictReplayBuffer

from surprise_wrappers.replay.indexed import IndexedReplayBuffer


class PrioritizedReplayBuffer(IndexedReplayBuffer):
    """Replays transitions by their TD error, on any observations. It needs ``PrioritizedReplayCallback``.

    Its options, in ``replay_buffer_kwargs``, are ``variant``, ``alpha``, ``beta``, ``epsilon`` and ``n_steps``.
    docs/replay.md describes them.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.prioritize()


class PrioritizedDictReplayBuffer(PrioritizedReplayBuffer, DictReplayBuffer):
    """What ``PrioritizedReplayBuffer`` builds for Dict observations."""


PrioritizedReplayBuffer.for_dicts = PrioritizedDictReplayBuffer
