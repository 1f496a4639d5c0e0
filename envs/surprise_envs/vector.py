"""Episode bookkeeping for the native vector envs: seeds, time limits and autoreset."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from surprise_envs import HORIZON
from surprise_envs.actions import checked


class NativeVectorEnv(VectorEnv, ABC):
    """Steps all copies of a task at once, on the trajectories that ``SyncVectorEnv`` would give."""

    single_env_class: type[Any]

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int = HORIZON,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
    ) -> None:
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, got {num_envs}.")
        if render_mode not in (None, "rgb_array"):
            raise ValueError(
                f"A native vector env renders 'rgb_array' only. For {render_mode!r}, "
                "pass vectorization_mode='sync' to gym.make_vec."
            )
        self.num_envs = num_envs
        self.max_episode_steps = max_episode_steps
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.render_mode = render_mode
        # One single env lends its spaces and constants, and draws each copy in turn.
        self.single = self.single_env_class(render_mode=render_mode)
        self.metadata = {
            "render_modes": ["rgb_array"],
            "render_fps": self.single.metadata["render_fps"],
            "autoreset_mode": self.autoreset_mode,
        }
        self.single_observation_space = self.single.observation_space
        self.single_action_space = self.single.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._action_shape = (num_envs, *self.single.action_space.shape)
        self._generators = [seeding.np_random()[0] for _ in range(num_envs)]
        self._now = self._soonest_deadline = 0
        self._deadlines = np.zeros(num_envs, dtype=int)
        self._ended: list[int] = []
        self._started = False

    @abstractmethod
    def _start(self, indices: list[int], states: list[Any]) -> None:
        """Put the given copies in the given initial states."""

    @abstractmethod
    def _advance(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Step every copy, and return new arrays of rewards and terminations."""

    @abstractmethod
    def _observe(self) -> np.ndarray:
        """A new array of every copy's observation."""

    @abstractmethod
    def _pose(self, index: int) -> None:
        """Give ``self.single`` the state of one copy."""

    def _restart(self, indices: list[int]) -> None:
        self._start(indices, [self.single.initial_state(self._generators[i]) for i in indices])
        for index in indices:
            self._deadlines[index] = self._now + self.max_episode_steps

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if isinstance(seed, int):
            seed = range(seed, seed + self.num_envs)
        if seed is not None and len(seed) != self.num_envs:
            raise ValueError(f"Expected one seed or {self.num_envs} of them, got {len(seed)}.")
        indices = list(range(self.num_envs))
        if options and "reset_mask" in options:
            # Gymnasium's vector wrappers count on the env taking the mask out.
            indices = np.compress(options.pop("reset_mask"), indices).tolist()
        for i in indices:
            if seed is not None and seed[i] is not None:
                self._generators[i] = seeding.np_random(seed[i])[0]
        self._restart(indices)
        self._ended = [index for index in self._ended if index not in indices]
        self._started = True
        return self._observe(), {}

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not self._started:
            raise gym.error.ResetNeeded("Call reset() before step().")
        if self._ended and self.autoreset_mode is AutoresetMode.DISABLED:
            raise gym.error.ResetNeeded(f"Envs {self._ended} have ended: reset them with a reset_mask.")
        rewards, terminated = self._advance(checked(actions, self._action_shape))
        self._now += 1
        if self._ended:
            self._restart(self._ended)
            for index in self._ended:
                rewards[index], terminated[index] = 0.0, False
        if self._now < self._soonest_deadline:
            dones, truncated = terminated, np.zeros(self.num_envs, bool)
        else:
            truncated = self._deadlines <= self._now
            dones, self._soonest_deadline = terminated | truncated, int(self._deadlines.min())
        ended = dones.nonzero()[0].tolist()
        infos: dict[str, Any] = {}
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            self._ended = ended
        elif ended:
            last, final = self._observe(), np.full(self.num_envs, None)
            for i in ended:
                final[i] = last[i]
            infos = {"final_obs": final, "_final_obs": dones.copy(), "final_info": {}, "_final_info": dones.copy()}
            self._restart(ended)
        return self._observe(), rewards, terminated, truncated, infos

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        frames = []
        for index in range(self.num_envs):
            self._pose(index)
            frames.append(self.single.render())
        return tuple(frames)

    def close_extras(self, **kwargs: Any) -> None:
        self.single.close()
