"""The native vector envs as Stable-Baselines3 VecEnvs, and the zoo configs' views of observations."""

import time
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.preprocessing import is_image_space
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


class _VecConvert(VecEnvWrapper):
    """Passes every observation through ``_convert``."""

    @abstractmethod
    def _convert(self, obs: Any) -> Any: ...

    def reset(self) -> Any:
        return self._convert(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, dones, infos = self.venv.step_wait()
        for i in np.flatnonzero(dones):
            if (last := infos[i].get("terminal_observation")) is not None:
                infos[i]["terminal_observation"] = self._convert(last)
        return self._convert(obs), rewards, dones, infos


class VecCosSin(_VecConvert):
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


def suits_a_cnn(space: gym.Space) -> bool:
    """SB3's CnnPolicy takes images of at least 36x36."""
    return is_image_space(space) and sorted(space.shape or ())[1] >= 36


def _as_float(space: gym.Space) -> gym.Space:
    if not isinstance(space, gym.spaces.Box) or space.dtype == np.float32 or suits_a_cnn(space):
        return space
    if space.dtype == np.float64 and np.abs([space.low, space.high]).max() > 2**16:
        return space  # it may hold small changes beside a large offset
    return gym.spaces.Box(space.low.astype(np.float32), space.high.astype(np.float32))


class VecAsFloat(_VecConvert):
    """Gives each Box observation as float32, in a Dict too, so that the same numbers give the same run in any dtype.

    VecNormalize keeps an integer Box's dtype, and SB3 then cuts the normalised values back to integers. Images for a
    CnnPolicy stay as they are, and so does float64 with wide bounds.
    """

    def __init__(self, venv: VecEnv) -> None:
        space = venv.observation_space
        parts: dict[Any, gym.Space] = dict(space.spaces) if isinstance(space, gym.spaces.Dict) else {None: space}
        floats = {key: _as_float(part) for key, part in parts.items()}
        self._converted = [key for key in parts if floats[key] is not parts[key]]
        super().__init__(venv, floats[None] if None in floats else gym.spaces.Dict(list(floats.items())))

    def _convert(self, obs: Any) -> Any:
        if self._converted == [None]:
            return np.asarray(obs, np.float32)
        return {**obs, **{key: np.asarray(obs[key], np.float32) for key in self._converted}} if self._converted else obs
