"""The native vector envs as Stable-Baselines3 VecEnvs, and the zoo configs' view of the swing-up."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from surprise_envs import native_ids
from surprise_envs.vector import NativeVectorEnv


class NativeVecEnv(VecEnv):
    """A faster ``make_vec_env`` for our tasks, with the same trajectories and episode statistics.

    ``kwargs`` go to the native vector env: ``render_mode``, ``max_episode_steps``, ``num_threads``.
    """

    def __init__(self, env_id: str, n_envs: int = 1, seed: int | None = None, **kwargs: Any) -> None:
        if env_id not in native_ids():
            raise ValueError(f"{env_id!r} is not one of {native_ids()}. For other envs, use SB3's make_vec_env.")
        native = gym.make_vec(env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **kwargs)
        assert isinstance(native, NativeVectorEnv)
        self.native, self.spec = native, native.spec
        super().__init__(n_envs, native.single_observation_space, native.single_action_space)
        self.metadata = native.metadata
        self._returns, self._lengths = np.zeros(n_envs), np.zeros(n_envs, dtype=int)
        self._start_time = time.time()
        if seed is not None:
            self.seed(seed)

    def reset(self) -> np.ndarray:
        obs, _ = self.native.reset(seed=self._seeds)
        self._reset_seeds()
        self._returns[:], self._lengths[:] = 0, 0
        return obs

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, terminated, truncated, final = self.native.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        for i in dones.nonzero()[0]:
            elapsed = round(time.time() - self._start_time, 6)
            infos[i] = {
                "TimeLimit.truncated": not terminated[i],
                "terminal_observation": final["final_obs"][i],
                "episode": {
                    "r": round(self._returns[i].item(), 6),
                    "l": self._lengths[i].item(),
                    "t": elapsed,
                },
            }
            self._returns[i], self._lengths[i] = 0, 0
        return obs, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.native.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.native.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name not in ("render_mode", "metadata", "spec", "observation_space", "action_space"):
            raise AttributeError(self._no_single_envs(attr_name))
        owner = self if attr_name.endswith("_space") else self.native
        return [getattr(owner, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(self._no_single_envs(attr_name))

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        raise AttributeError(self._no_single_envs(method_name))

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        # This is how SB3 asks whether infos carry episode statistics.
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    @staticmethod
    def _no_single_envs(name: str) -> str:
        return f"A NativeVecEnv has no single envs on which to reach {name!r}. Use SB3's make_vec_env."


class VecCosSin(VecEnvWrapper):
    """Replaces the angle at ``index`` of a vector observation with its cosine, and appends its sine."""

    def __init__(self, venv: VecEnv, index: int) -> None:
        space = venv.observation_space
        assert isinstance(space, gym.spaces.Box)
        low, high = np.append(space.low, np.float32(-1)), np.append(space.high, np.float32(1))
        low[index], high[index], self._index = -1, 1, index
        super().__init__(venv, gym.spaces.Box(low, high, dtype=low.dtype.type))

    def _convert(self, obs: Any) -> np.ndarray:
        angle = obs[..., self._index]
        converted = np.concatenate([obs, np.sin(angle)[..., None]], -1)
        converted[..., self._index] = np.cos(angle)
        return converted

    def reset(self) -> np.ndarray:
        return self._convert(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, dones, infos = self.venv.step_wait()
        for i in dones.nonzero()[0]:
            infos[i]["terminal_observation"] = self._convert(infos[i]["terminal_observation"])
        return self._convert(obs), rewards, dones, infos
