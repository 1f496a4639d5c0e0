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
from gymnasium.vector import AutoresetMode
from sb3_contrib import QRDQN
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from surprise_wrappers import (
    Bonus,
    IntrinsicReward,
    IntrinsicRewardWrapper,
    PrioritizedReplayBuffer,
    VecIntrinsicRewardWrapper,
    vector,
)
from surprise_wrappers.bonuses.registry import BONUSES
from surprise_wrappers.encoding.transitions import Step, blank_outcomes, map_arrays

TESTS = Path(__file__).parent
QUICK = {"train_freq": 32, "gradient_steps": 2, "batch_size": 16, "net_arch": [8], "device": "cpu"}
SPEED = """
from surprise_wrappers import Bonus

class Speed(Bonus):
    def score(self, batch):
        return abs(batch.next_obs - batch.obs).sum(1)
"""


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


class Paying(Sampler):
    """Pays ``reward(episode, step)``."""

    def __init__(self, reward):
        super().__init__(box(2))
        self.reward, self.episode = reward, -1

    def reset(self, **arguments):
        self.episode += 1
        return super().reset(**arguments)

    def step(self, action):
        obs, _, *rest = super().step(action)
        return obs, self.reward(self.episode, self.t), *rest


class Spy:
    """Pays a constant from the first fit on, and keeps the batches that it scored."""

    lag, centred = 0, False

    def __init__(self, value=1.0):
        self.value, self.batches = value, []

    def __call__(self, batch, model):
        self.batches.append(batch)
        return np.full(len(batch), self.value)


class Position(Bonus):
    """Its raw value is the first entry of the observation."""

    rescored, smallest_deviation = True, 0.01

    def score(self, batch):
        return batch.obs[:, 0]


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


KINDS = ["single", "vec", *AutoresetMode]


def run(kind, makers, steps, **options):
    """Step a wrapper of this kind with action 1. Returns it and its (reward, task reward, bonus) by step and env."""
    actions, results = np.ones(len(makers), int), []
    if kind == "single":
        env = IntrinsicRewardWrapper(makers[0](), **options)
        env.reset(seed=0)
        for _ in range(steps):
            _, reward, terminated, truncated, info = env.step(1)
            results.append([(reward, info["extrinsic_reward"], info["intrinsic_reward"])])
            if terminated or truncated:
                env.reset()
    elif kind in ("vec", "subproc"):
        env = VecIntrinsicRewardWrapper(
            DummyVecEnv(makers) if kind == "vec" else SubprocVecEnv(makers, "fork"), **options
        )
        env.seed(0)
        env.reset()
        for _ in range(steps):
            _, rewards, _, infos = env.step(actions)
            results.append(
                [(r, i["extrinsic_reward"], i["intrinsic_reward"]) for r, i in zip(rewards, infos, strict=True)]
            )
    else:
        env = vector.IntrinsicRewardWrapper(
            gym.vector.SyncVectorEnv(makers, copy=False, autoreset_mode=kind), **options
        )
        env.reset(seed=0)
        while len(results) < steps:
            _, rewards, terminated, truncated, infos = env.step(actions)
            if infos["extrinsic_reward"].any():
                results.append(np.column_stack([rewards, infos["extrinsic_reward"], infos["intrinsic_reward"]]))
            else:  # a step that only reset the envs
                assert not rewards.any()
            if kind is AutoresetMode.DISABLED and (terminated | truncated).any():
                env.reset(options={"reset_mask": terminated | truncated})
    env.close()
    return env, np.array(results)


def remembered(wrapper):
    """Every row that has been kept, in the env's units."""
    history = getattr(wrapper, "intrinsic_reward", wrapper).history
    return np.concatenate([*(part.rows for part in history.stored()), history.waiting.rows])


def reward_for(layout, num_envs=1, **options):
    """An IntrinsicReward whose rows have this layout."""

    def space(width, classes):
        parts = [box(width - len(classes), dtype=layout.dtype)] * (width > len(classes))
        return spaces.Tuple(parts + [spaces.Discrete(count) for count in classes])

    both = space(layout.obs_width, layout.obs_classes), space(layout.action_width, layout.action_classes)
    return IntrinsicReward(*both, num_envs, **{"bonus": "surprisal", "seed": 0, "device": "cpu", **options})


def feed(reward, batch):
    """Let it learn from any number of rows at once."""
    batch.rows = batch.rows.astype(reward.encoder.layout.dtype)
    reward.pay(Step(batch, blank_outcomes(reward.num_envs)))
    return reward


def paid_for(reward, batch):
    return reward.eta * reward.bonus.score(batch)


def raw_values(reward, batch):
    return reward.bonus.bonus.score(batch)


NAMES = [name for name in BONUSES if name != "salient_event"]
WALK_SPACE = spaces.Dict(arm=box(2, dtype=np.float32), door=spaces.Discrete(3, start=1))
COUNT = 8


def walk(steps, count=COUNT, place=np.asarray):
    """Arguments for ``step``, in episodes of 6 steps that end with a reward."""
    rng = np.random.default_rng(0)

    def observe(arm):
        return {"arm": np.float32(arm), "door": rng.integers(1, 4, count)}

    for t in range(steps):
        if t % 6 == 0:
            obs = observe(np.zeros((count, 2)))
        actions, done = rng.integers(2, size=count), np.full(count, t % 6 == 5)
        next_obs = observe(obs["arm"] + actions[:, None] + rng.normal(size=(count, 2)))
        yield map_arrays(place, (obs, actions, next_obs, np.float32(done & (actions > 0)), done, done & False))
        obs = next_obs


def reward_on_walk(count=COUNT, **options):
    return IntrinsicReward(WALK_SPACE, spaces.Discrete(2), count, **QUICK | {"eta": 1, "seed": 0} | options)


def as_dict(env):
    space = gym.spaces.Dict(state=env.observation_space, sign=gym.spaces.Discrete(2))
    return gym.wrappers.TransformObservation(env, lambda obs: {"state": obs, "sign": int(obs[0] > 0)}, space)


def envs_for(algorithm, dicts=False, n_envs=3):
    def make():
        env = gym.make("CartPole-v1" if algorithm in (DQN, QRDQN) else "Pendulum-v1", max_episode_steps=9)
        return as_dict(env) if dicts else env

    return make_vec_env(make, n_envs)


def agent_for(algorithm, envs=None, **options):
    envs = envs or envs_for(algorithm)
    policy = "MultiInputPolicy" if isinstance(envs.observation_space, gym.spaces.Dict) else "MlpPolicy"
    defaults = {"replay_buffer_class": PrioritizedReplayBuffer, "buffer_size": 90, "learning_starts": 30, "seed": 0}
    defaults |= {"batch_size": 16, "train_freq": 1, "policy_kwargs": {"net_arch": [8]}, "device": "cpu"}
    return algorithm(policy, envs, **defaults | options)


def documented_bonus():
    """The class that the manual shows."""
    code = (TESTS.parent / "docs/own-bonus.md").read_text().split("```python")[1].split("```")[0]
    assert "._" not in code and code.count("\n") < 50
    exec(code, names := {})
    return names["Wanderer"]


def python(*arguments, cwd=None, executable=sys.executable, check=True):
    result = subprocess.run([executable, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    assert not check or result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result


def users_folder(folder):
    """Put an env module and a zoo config there, and return the arguments of a quick comparison on them."""
    shutil.copy(TESTS / "data" / "corridor.py", folder)
    (folder / "own.yml").write_text("default: {policy: MlpPolicy, n_steps: 128, n_epochs: 1, n_timesteps: 512}")
    return ["compare", "--env", "corridor:Corridor-v0", "--conf-file", "own.yml", "--option", "train_freq", "1e2"]


def wait_for(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
