"""Envs that cost almost nothing, so that a timing around them is the wrapper's."""

from operator import attrgetter

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

EPISODE = 500
TRANSITIONS = 5120  # one fit of ours, or one rollout of the peer's
ACTIONS = gym.spaces.Box(-1, 1, (6,))


def recording(size, num_envs):
    """An observation space, and a few random batches from it. ``size`` is a number or "image"."""
    rng = np.random.default_rng(0)
    count = max(4, 256 // num_envs)
    if size == "image":
        space = gym.spaces.Box(0, 255, (4, 84, 84), np.uint8)
        return space, rng.integers(256, size=(count, num_envs, *space.shape), dtype=np.uint8)
    space = gym.spaces.Box(-np.inf, np.inf, (int(size),))
    return space, rng.standard_normal((count, num_envs, int(size)), np.float32)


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
        return self.frames[0, 0], {}

    def step(self, action):
        obs, ends = self.advance()
        return obs[0], 0.0, False, bool(ends[0]), {}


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
            infos[index]["terminal_observation"] = self.frames[self.t % len(self.frames) - 2, index]
        return obs, np.zeros(self.num_envs, np.float32), ends, infos

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [wrapper_class.__name__ == "Monitor"]  # as under make_vec_env

    def get_attr(self, attr_name, indices=None):
        return [None] * self.num_envs

    def _nothing(self, *args, **kwargs):
        pass

    step_async = set_attr = env_method = close = _nothing


def stepper(package, kind, size, num_envs, **options):
    """A job that steps an env through one fit's worth of transitions, and returns their number.

    The env is in the package's wrapper of that kind, or bare if the package is None.
    """
    if kind == "single":
        env, wrapper = Monitor(SingleEnv(size)), "IntrinsicRewardWrapper"
    elif kind == "vec":
        env, wrapper = SB3VecEnv(size, num_envs), "VecIntrinsicRewardWrapper"
    else:
        env, wrapper = GymVectorEnv(size, num_envs), "vector.IntrinsicRewardWrapper"
    env = env if package is None else attrgetter(wrapper)(package)(env, seed=0, **options)
    env.reset()
    steps = max(TRANSITIONS // num_envs, 33)
    actions = np.random.default_rng(0).uniform(-1, 1, (steps, num_envs, *ACTIONS.shape)).astype(np.float32)

    def play():
        for action in actions[:, 0] if kind == "single" else actions:
            if env.step(action)[3] is True:
                env.reset()
        return steps * num_envs

    return play
