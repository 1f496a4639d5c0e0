"""Files as a release saved them, each with what it pays next. Run this file under a release to save its samples."""

import json
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from stable_baselines3 import DQN, PPO

from surprise_wrappers import (
    IntrinsicRewardCallback,
    IntrinsicRewardWrapper,
    OptionLearner,
    PrioritizedReplayBuffer,
    PrioritizedReplayCallback,
)

SMALL = {"train_freq": 32, "gradient_steps": 2, "batch_size": 16, "net_arch": [4], "buffer_size": 80, "device": "cpu"}
SPACES = {
    "vector": spaces.Box(-9, 9, (3,)),
    "integers": spaces.Box(0, 5, (2,), np.int64),
    "classes": spaces.MultiDiscrete([3, 2]),
    "image": spaces.Box(0, 255, (8, 8, 3), np.uint8),
    "float_image": spaces.Box(0, 1, (32, 32), np.float32),
    "dict": spaces.Dict(arm=spaces.Box(-9, 9, (2,), np.float64), door=spaces.Discrete(3)),
    "dict_with_image": spaces.Dict(door=spaces.Discrete(3), frame=spaces.Box(0, 255, (8, 8, 3), np.uint8)),
}


class Fast:
    lag, centred = 1, True

    def __call__(self, batch, model):
        return model.surprisals(batch, lags=[1])[0] + np.abs(batch.next_obs[:, 0])


BONUSES = "surprisal", "learning_progress", "prediction_error", "random", "rnd", "icm", "disagreement"
STATES = {
    **{bonus: ("dict", {**SMALL, "bonus": bonus}) for bonus in BONUSES},
    "auto": ("classes", SMALL),
    "auto_vector": ("vector", SMALL),
    "salient_event": ("classes", {"bonus": "salient_event"}),
    "callable": ("vector", {**SMALL, "bonus": Fast()}),
    "paper": ("vector", {**SMALL, "preset": "paper"}),
    "prioritized": ("vector", {**SMALL, "bonus": "surprisal", "replay": "prioritized"}),
    "lag": ("vector", {**SMALL, "bonus": "learning_progress", "lag": 5}),
    **{kind: (kind, {**SMALL, "bonus": "surprisal"}) for kind in ("integers", "image", "dict_with_image")},
    "float_image": ("float_image", {**SMALL, "bonus": "surprisal", "net_arch": [1], "buffer_size": 4}),
}


class Scripted(gym.Env):
    """Draws its observations from the one NumPy generator whose stream never changes."""

    def __init__(self, kind):
        self.observation_space, self.action_space = SPACES[kind], spaces.Discrete(2)
        self.rng = np.random.RandomState(0)

    def draw(self, space):
        if isinstance(space, spaces.Dict):
            return {key: self.draw(part) for key, part in space.items()}
        if isinstance(space, spaces.Box):
            return self.rng.uniform(space.low, space.high).astype(space.dtype)
        return self.rng.randint(space.n if isinstance(space, spaces.Discrete) else space.nvec)

    def reset(self, *, seed=None, options=None):
        self.t = 0
        if seed is not None:
            self.rng.seed(seed)
        return self.draw(self.observation_space), {}

    def step(self, action):
        self.t += 1
        info = {"salient_events": ("bell",) * (self.t % 3 == 0)}
        return self.draw(self.observation_space), float(self.t == 9), self.t == 9, False, info


def wrapper(name):
    kind, options = STATES[name]
    return IntrinsicRewardWrapper(Scripted(kind), eta=1, **options)


def bonuses(env, steps=70, seed=1):
    env.reset(seed=seed)
    paid = []
    for step in range(steps):
        *_, done, _, info = env.step(step % 3 % 2)
        paid.append(info["intrinsic_reward"])
        if done:
            env.reset()
    return paid


def skills_go_on(learner):
    learner.set_env(Scripted("classes"))
    return [each.reward for each in learner.learn(60).history[-15:]]


def prioritized_agent():
    return DQN("MlpPolicy", Scripted("vector"), buffer_size=50, replay_buffer_class=PrioritizedReplayBuffer, seed=0)


def save_samples(folder):
    expected = {}
    for name in STATES:
        bonuses(env := wrapper(name), 110, seed=0)
        env.save_state(folder / f"{name}.npz")
        expected[name] = bonuses(env)
    tiny = {"n_steps": 110, "batch_size": 110, "n_epochs": 1, "policy_kwargs": {"net_arch": [2]}, "seed": 0}
    agent = PPO("MlpPolicy", env := wrapper("lag"), **tiny).learn(110, IntrinsicRewardCallback())
    agent.save(folder / "agent.zip")
    expected["agent"] = bonuses(env)
    (learner := OptionLearner(Scripted("classes"), seed=0).learn(200)).save(folder / "skills.npz")
    expected["skills"] = skills_go_on(learner)
    (agent := prioritized_agent().learn(130, PrioritizedReplayCallback())).save_replay_buffer(folder / "buffer.pkl")
    expected["buffer"] = agent.replay_buffer.sampler.errors.tolist()
    (folder / "expected.json").write_text(json.dumps({name: np.round(x, 6).tolist() for name, x in expected.items()}))


if __name__ == "__main__":
    save_samples(Path(sys.argv[1]))
