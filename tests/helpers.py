"""Small envs and bonuses whose results can be predicted exactly."""

import copy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces

QUICK = {"train_freq": 32, "gradient_steps": 2, "batch_size": 16, "net_arch": [8], "device": "cpu"}


def box(*shape, dtype=np.float64):
    return spaces.Box(-np.inf, np.inf, shape, dtype)


class Replay(gym.Env):
    """Plays back the given observations, whatever the actions."""

    def __init__(self, observations, rewards=None, observation_space=None):
        self.observations = observations
        self.rewards = np.zeros(len(observations)) if rewards is None else rewards
        self.observation_space = observation_space or box(*observations.shape[1:], dtype=observations.dtype)
        self.action_space = spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t = 0
        return self.observations[0], {}

    def step(self, action):
        self.t += 1
        return self.observations[self.t], self.rewards[self.t], False, False, {}


class Counter(gym.Env):
    """Observes (episode, step) in one reused array, and pays 1 a step for ``length`` steps."""

    def __init__(self, length=3, truncate=False):
        self.observation_space, self.action_space = box(2), spaces.Discrete(2)
        self.length, self.truncate = length, truncate
        self.obs = np.array([-1.0, 0.0])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.obs[:] = self.obs[0] + 1, 0
        return self.obs, {}

    def step(self, action):
        self.obs[1] += 1
        done = bool(self.obs[1] == self.length)
        # Gymnasium and SB3 keep the last observation of an episode without copying it.
        obs = self.obs.copy() if done else self.obs
        return obs, 1.0, done and not self.truncate, done and self.truncate, {}

    def action_masks(self):
        return np.array([True, True])


class Sampler(gym.Env):
    """Observes random members of a space, in episodes of 7 steps."""

    def __init__(self, observation_space, action_space=None):
        self.observation_space = copy.deepcopy(observation_space)
        self.action_space = copy.deepcopy(action_space or spaces.Discrete(2))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None:
            self.observation_space.seed(seed)
        self.t = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        self.t += 1
        return self.observation_space.sample(), 0.0, self.t == 7, False, {}


class Spy:
    """Pays a constant from the first fit on, and keeps the batches that it scored."""

    lag, centred = 0, False

    def __init__(self, value=1.0):
        self.value, self.batches = value, []

    def __call__(self, batch, model):
        self.batches.append(batch)
        return np.full(len(batch), self.value)


def hundred_a_step():
    """Options that add exactly 100 to every reward after the first step."""
    return {**QUICK, "bonus": Spy(100.0), "eta": 1, "train_freq": 1, "gradient_steps": 1}


def play(env, steps, seed=0):
    """The bonuses of a single env under seeded random actions."""
    env.reset(seed=seed)
    env.action_space.seed(seed)
    return go_on(env, steps)


def go_on(env, steps):
    bonuses = []
    for _ in range(steps):
        *_, terminated, truncated, info = env.step(env.action_space.sample())
        bonuses.append(info["intrinsic_reward"])
        if terminated or truncated:
            env.reset()
    return np.array(bonuses)


def remembered(wrapper):
    """Every row that the wrapper has kept, in the env's units."""
    core = wrapper.curiosity
    stored = core.memory.take(np.arange(len(core.memory))).cpu().numpy()
    return np.concatenate([stored + core.moments.origin if len(stored) else stored, core.waiting.rows])


def python(*arguments, cwd=None, executable=sys.executable, check=True):
    result = subprocess.run([executable, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    assert not check or result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result


def users_folder(folder):
    """Put an env module and a zoo config there, and return the arguments of a quick comparison on them."""
    shutil.copy(Path(__file__).parent / "data" / "corridor.py", folder)
    (folder / "own.yml").write_text("default: {policy: MlpPolicy, n_steps: 128, n_epochs: 1, n_timesteps: 512}")
    return ["compare", "--env", "corridor:Corridor-v0", "--conf-file", "own.yml", "--option", "train_freq", "1e2"]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
