"""A prioritized replay buffer for SB3's off-policy agents."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import DictReplayBuffer, ReplayBuffer
from stable_baselines3.common.type_aliases import DictReplayBufferSamples, ReplayBufferSamples
from stable_baselines3.common.vec_env import VecNormalize

from surprise_wrappers.replay.sampler import PrioritySampler


class PrioritizedReplayBuffer(ReplayBuffer):
    """Replays transitions by their TD error, on any observations. It needs ``PrioritizedReplayCallback``.

    Its options, in ``replay_buffer_kwargs``, are ``variant``, ``alpha``, ``beta`` and ``epsilon``: see docs/replay.md.
    """

    # The callback sets this while the agent learns. It takes the batch size and VecNormalize, and returns the batch.
    source: Callable[[int, VecNormalize | None], Any] | None = None

    def __new__(cls, buffer_size: int = 0, observation_space: Any = None, *args: Any, **kwargs: Any) -> Any:
        for_dicts = cls is PrioritizedReplayBuffer and isinstance(observation_space, spaces.Dict)
        return super().__new__(PrioritizedDictReplayBuffer if for_dicts else cls)

    def __init__(
        self,
        buffer_size: int,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        device: torch.device | str = "auto",
        n_envs: int = 1,
        optimize_memory_usage: bool = False,
        handle_timeout_termination: bool = True,
        **options: Any,
    ) -> None:
        if optimize_memory_usage:
            raise ValueError("PrioritizedReplayBuffer cannot share next observations. Remove optimize_memory_usage.")
        super().__init__(
            buffer_size, observation_space, action_space, device, n_envs, False, handle_timeout_termination
        )
        self._options = options
        self.reset()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "source": None}

    def reset(self) -> None:
        super().reset()
        self.sampler = PrioritySampler(self.buffer_size * self.n_envs, **self._options)

    def add(self, *args: Any, **kwargs: Any) -> None:
        start = self.pos * self.n_envs
        super().add(*args, **kwargs)
        self.sampler.add(start, self.n_envs)

    def sample(self, batch_size: int, env: VecNormalize | None = None) -> Any:
        if self.source is None:
            raise RuntimeError(
                "PrioritizedReplayBuffer gets its priorities from a callback, and none is running. Pass "
                "callback=PrioritizedReplayCallback() to every call of learn. It supports DQN, SAC, TD3 and DDPG."
            )
        return self.source(batch_size, env)

    def transitions(self, indices: np.ndarray, env: VecNormalize | None = None) -> Any:
        """The batch at the sampler's indices. SB3's own lookup would pick each transition's env at random."""

        def take(array: np.ndarray) -> np.ndarray:
            return array.reshape(-1, *array.shape[2:]).take(indices, 0)

        def place(array: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(array).to(self.device)

        def observe(store: Any) -> Any:
            if not isinstance(store, dict):
                return place(self._normalize_obs(take(store), env))  # type: ignore[arg-type]
            parts: Any = self._normalize_obs({key: take(part) for key, part in store.items()}, env)
            return {key: place(part) for key, part in parts.items()}

        samples = DictReplayBufferSamples if isinstance(self, DictReplayBuffer) else ReplayBufferSamples
        return samples(
            observations=observe(self.observations),
            actions=place(take(self.actions)),
            next_observations=observe(self.next_observations),
            dones=place((take(self.dones) * (1 - take(self.timeouts)))[:, None]),
            rewards=place(self._normalize_reward(take(self.rewards)[:, None], env)),
        )


class PrioritizedDictReplayBuffer(PrioritizedReplayBuffer, DictReplayBuffer):
    """What ``PrioritizedReplayBuffer`` builds for Dict observations."""
