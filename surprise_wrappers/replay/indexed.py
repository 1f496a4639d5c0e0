"""What our replay buffers for SB3's off-policy agents share."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import DictReplayBuffer, ReplayBuffer
from stable_baselines3.common.type_aliases import DictReplayBufferSamples, ReplayBufferSamples
from stable_baselines3.common.vec_env import VecNormalize

from surprise_wrappers.replay.sampler import Prioritization, PrioritySampler
from surprise_wrappers.support.parsing import Count, Share


class BufferOptions(Prioritization, frozen=True):
    n_steps: Count = 1
    gamma: Share = 0.99  # until a callback gives the agent's


def take(array: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """From an array of shape (steps, envs, ...)."""
    return array.reshape(-1, *array.shape[2:]).take(indices, 0)


class IndexedReplayBuffer(ReplayBuffer):
    """Gives the batch at any indices, which count ``step * n_envs + env``. SB3's would pick each env at random.

    It takes any observations, and can give n-step returns and keep priorities.
    """

    for_dicts: ClassVar[type]  # what is built in its place for Dict observations
    n_steps, gamma = 1, 0.99
    sampler: Any = None  # a PrioritySampler, once the buffer is prioritized
    # PrioritizedReplayCallback sets this while the agent learns. It takes the batch size and VecNormalize.
    source: Callable[[int, VecNormalize | None], Any] | None = None

    def __new__(cls, buffer_size: int = 0, observation_space: Any = None, *args: Any, **kwargs: Any) -> Any:
        is_dict = isinstance(observation_space, spaces.Dict)
        return super().__new__(vars(cls).get("for_dicts", cls) if is_dict else cls)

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
            raise ValueError(f"{type(self).__name__} cannot share next observations. Remove optimize_memory_usage.")
        checked = BufferOptions.parse(options)
        super().__init__(
            buffer_size, observation_space, action_space, device, n_envs, False, handle_timeout_termination
        )
        self.n_steps, self.gamma = checked.n_steps, checked.gamma
        self._options = {name: value for name, value in options.items() if name in Prioritization.model_fields}
        if self._options:
            self.prioritize()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "source": None}

    def follow_agent(self, agent: Any) -> None:
        """Take its discount, and its ``n_steps``, which SB3 passes to no buffer but its own."""
        if 1 < self.n_steps != agent.n_steps > 1:
            raise ValueError(f"The agent has n_steps={agent.n_steps} and its buffer {self.n_steps}. Give only one.")
        if agent.replay_buffer_kwargs.get("gamma") is not None and self.gamma != agent.gamma:
            raise ValueError(f"The agent has gamma={agent.gamma} and its buffer {self.gamma}. Remove the buffer's.")
        self.n_steps, self.gamma = max(self.n_steps, agent.n_steps), agent.gamma

    def prioritize(self) -> None:
        """From now on. The transitions that it holds count as new."""
        if self.sampler is None:
            self.sampler = PrioritySampler(self.buffer_size * self.n_envs, **self._options)
            self.sampler.add(0, self.size() * self.n_envs)

    def reset(self) -> None:
        super().reset()
        if self.sampler is not None:
            self.sampler = None
            self.prioritize()

    def add(self, *args: Any, **kwargs: Any) -> None:
        start = self.pos * self.n_envs
        super().add(*args, **kwargs)
        if self.sampler is not None:
            self.sampler.add(start, self.n_envs)

    def sample(self, batch_size: int, env: VecNormalize | None = None) -> Any:
        if self.source is not None:
            return self.source(batch_size, env)
        if self.sampler is not None:
            raise RuntimeError(
                f"{type(self).__name__} gets its priorities from a callback, and none is running. Pass "
                "callback=PrioritizedReplayCallback() to every call of learn."
            )
        # SB3's own draws, so that the same seed gives the same batches.
        steps = np.random.randint(0, self.size(), batch_size)
        return self.transitions(steps * self.n_envs + np.random.randint(0, self.n_envs, batch_size), env)

    def rewards_at(self, indices: np.ndarray) -> np.ndarray:
        """In the shape of ``indices``."""
        return self.rewards.take(indices)

    def transitions(self, indices: np.ndarray, env: VecNormalize | None = None) -> Any:
        """The batch that starts at these indices."""

        def place(array: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(array).to(self.device)

        def observe(store: Any, where: np.ndarray) -> Any:
            if not isinstance(store, dict):
                return place(self._normalize_obs(take(store, where), env))  # type: ignore[arg-type]
            parts: Any = self._normalize_obs({key: take(part, where) for key, part in store.items()}, env)
            return {key: place(part) for key, part in parts.items()}

        if self.n_steps == 1:
            last, rewards, discounts = indices, self._normalize_reward(self.rewards_at(indices)[:, None], env), None
        else:
            last, rewards, discounts = self._returns(indices, env)
        samples = DictReplayBufferSamples if isinstance(self, DictReplayBuffer) else ReplayBufferSamples
        return samples(
            observations=observe(self.observations, indices),
            actions=place(take(self.actions, indices)),
            next_observations=observe(self.next_observations, last),
            dones=place((self.dones.take(last) * (1 - self.timeouts.take(last)))[:, None]),
            rewards=place(rewards),
            discounts=None if discounts is None else place(discounts),
        )

    def _returns(self, indices: np.ndarray, env: VecNormalize | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each return's last transition, its sum and its discount. It stops at an episode's end or the newest step."""
        chain = (indices[:, None] + self.n_envs * np.arange(self.n_steps)) % (self.buffer_size * self.n_envs)
        stops = (self.dones.take(chain) > 0) | (chain // self.n_envs == (self.pos - 1) % self.buffer_size)
        stops[:, -1] = True
        lengths = stops.argmax(1)[:, None] + 1
        counted, powers = np.arange(self.n_steps) < lengths, self.gamma ** np.arange(self.n_steps + 1, dtype=np.float32)
        rewards = np.zeros(chain.shape, np.float32)
        rewards[counted] = self._normalize_reward(self.rewards_at(chain[counted]), env)
        return np.take_along_axis(chain, lengths - 1, 1)[:, 0], rewards @ powers[:-1, None], powers[lengths]
