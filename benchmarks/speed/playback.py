"""Envs that cost almost nothing, so that a timing around them is the wrapper's."""

from functools import lru_cache, partial
from operator import attrgetter

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from scipy import signal
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from surprise_wrappers.encoding.transitions import map_arrays

EPISODE = 500
TRANSITIONS = 5120  # one fit of ours, or one rollout of the peer's
ACTIONS = gym.spaces.Box(-1, 1, (6,))


def wandering(count, num_envs, size):
    """Each value drifts about 0, and seldom comes back to where it has been."""
    noise = np.random.default_rng(0).standard_normal((count, num_envs, size), np.float32)
    return signal.lfilter([1], [1, -0.98], noise, 0).astype(np.float32, order="C")


@lru_cache(1)
def recording(size, num_envs):
    """An observation space, and batches from it. ``size`` is a number, "dict" or "image"."""
    if size == "image":
        space = spaces.Box(0, 255, (4, 84, 84), np.uint8)
        return space, np.random.default_rng(0).integers(
            256, size=(max(4, 512 // num_envs), num_envs, *space.shape), dtype=np.uint8
        )
    count, box = max(40, 8192 // num_envs), partial(spaces.Box, -np.inf, np.inf)
    if size != "dict":
        return box((int(size),)), wandering(count, num_envs, int(size))
    space = spaces.Dict(position=box((20,)), velocity=box((20,)), door=spaces.Discrete(4))
    batches = wandering(count, num_envs, 41)
    return space, [{"position": x[:, :20], "velocity": x[:, 20:40], "door": x[:, 40].astype(int) % 4} for x in batches]


def of_env(batch, env):
    return {key: part[env] for key, part in batch.items()} if isinstance(batch, dict) else batch[env]


class Playback:
    """Envs end their episodes in turn, so that each step has its share of endings."""

    def load(self, size, num_envs):
        space, self.frames = recording(size, num_envs)
        self.t = 0
        self.ends = np.arange(EPISODE)[:, None] == np.arange(num_envs) * 7 % EPISODE
        return space

    def advance(self):
        self.t += 1
        return self.frames[self.t % len(self.frames)], self.ends[self.t % EPISODE]


class SingleEnv(Playback, gym.Env):
    def __init__(self, size):
        self.observation_space, self.action_space = self.load(size, 1), ACTIONS

    def reset(self, *, seed=None, options=None):
        return of_env(self.frames[0], 0), {}

    def step(self, action):
        obs, ends = self.advance()
        return of_env(obs, 0), 0.0, False, bool(ends[0]), {}


class GymVectorEnv(Playback, gym.vector.VectorEnv):
    def __init__(self, size, num_envs):
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = self.load(size, num_envs), ACTIONS
        self.metadata = {"autoreset_mode": gym.vector.AutoresetMode.NEXT_STEP}

    def reset(self, *, seed=None, options=None):
        return self.frames[0], {}

    def step(self, actions):
        obs, ends = self.advance()
        return obs, np.zeros(self.num_envs), ends, ends, {}


class SB3VecEnv(Playback, VecEnv):
    def __init__(self, size, num_envs):
        VecEnv.__init__(self, num_envs, self.load(size, num_envs), ACTIONS)

    def reset(self):
        return self.frames[0]

    def step_wait(self):
        obs, ends = self.advance()
        infos = [{} for _ in range(self.num_envs)]
        for index in ends.nonzero()[0]:
            infos[index]["terminal_observation"] = of_env(self.frames[self.t % len(self.frames) - 2], index)
        return obs, np.zeros(self.num_envs, np.float32), ends, infos

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [wrapper_class.__name__ == "Monitor"]  # as under make_vec_env

    def get_attr(self, attr_name, indices=None):
        return [None] * self.num_envs

    def _nothing(self, *args, **kwargs):
        pass

    step_async = set_attr = env_method = close = _nothing


class NoEnv(Playback):
    """Hands each recorded step to an ``IntrinsicReward``, if there is one, as arrays or as tensors."""

    def __init__(self, package, size, num_envs, place, **options):
        space = self.load(size, num_envs)
        self.frames, self.ends = [map_arrays(place, each) for each in self.frames], place(self.ends)
        self.zeros = place(np.zeros(num_envs, np.float32))
        self.intrinsic_reward = package and package.IntrinsicReward(space, ACTIONS, num_envs, seed=0, **options)

    def step(self, actions):
        obs, (next_obs, ends) = self.frames[self.t % len(self.frames)], self.advance()
        if self.intrinsic_reward:
            self.intrinsic_reward.step(obs, actions, next_obs, self.zeros, self.zeros, ends)
        return next_obs, self.zeros, False, False


WRAPPERS = {
    "vec": (SB3VecEnv, "VecIntrinsicRewardWrapper"),
    "vector": (GymVectorEnv, "vector.IntrinsicRewardWrapper"),
    "single": (lambda size, num_envs: Monitor(SingleEnv(size)), "IntrinsicRewardWrapper"),
}


def stepper(package, kind, size, num_envs, **options):
    """A job that takes one fit's worth of transitions, and returns their number.

    ``kind`` is one of the wrappers, "arrays" or "tensors". If the package is None, the job leaves the bonus out.
    """
    place = partial(torch.as_tensor, device=options["device"]) if kind == "tensors" else np.asarray
    if kind in WRAPPERS:
        make, wrapper = WRAPPERS[kind]
        env = make(size, num_envs)
        env = env if package is None else attrgetter(wrapper)(package)(env, seed=0, **options)
        env.reset()
    else:
        env = NoEnv(package, size, num_envs, place, **options)
    steps = max(TRANSITIONS // num_envs, 33)
    actions = np.random.default_rng(0).uniform(-1, 1, (steps, num_envs, *ACTIONS.shape)).astype(np.float32)
    actions = list(place(actions[:, 0] if kind == "single" else actions))

    def play():
        for action in actions:
            if env.step(action)[3] is True:
                env.reset()
        return steps * num_envs

    return play
