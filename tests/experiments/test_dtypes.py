"""The same numbers give the same run in any dtype."""

import io

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import QUICK, play
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.save_util import load_from_zip_file
from surprise_envs import task_ids

import zoo_configs.ppo_auto
from surprise_wrappers import IntrinsicRewardWrapper
from surprise_wrappers.experiments.plan import plan
from surprise_wrappers.experiments.train import train

DTYPES = "float32", "uint8", "int64", "float64"
SHAPES = {"vector": (2,), "view": (7, 7, 3), "dict": (2,)}


class Digits(gym.Env):
    """Say whether the first of some random digits is large."""

    action_space = spaces.Discrete(2)

    def __init__(self, dtype, kind):
        self.box, self.nested = spaces.Box(0, 255, SHAPES[kind], dtype), kind == "dict"
        self.observation_space = spaces.Dict(digits=self.box) if self.nested else self.box

    def observe(self):
        self.digits = self.np_random.integers(10, size=self.box.shape).astype(self.box.dtype)
        return {"digits": self.digits} if self.nested else self.digits

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe(), {}

    def step(self, action):
        reward = float(action == (self.digits.flat[0] > 4))
        return self.observe(), reward, False, False, {}


def weights(dtype, kind, bonus, conf_file):
    gym.registry.pop("Digits-v0", None)
    gym.register("Digits-v0", Digits, kwargs={"dtype": dtype, "kind": kind}, max_episode_steps=5)
    short = {"n_envs": 2, "n_steps": 32, "batch_size": 64, "n_epochs": 1}
    short |= {"policy": "MultiInputPolicy"} if kind == "dict" else {}
    (job,) = plan(["Digits-v0"], ["ppo"], [bonus], {"train_freq": [32]}, range(1), 128, conf_file, "cpu", short)
    (saved,) = (data for name, data in train(job).items() if name.endswith(".zip"))
    return torch.cat(
        [each.flatten() for each in load_from_zip_file(io.BytesIO(saved), device="cpu")[1]["policy"].values()]
    )


@pytest.mark.parametrize("bonus", ["none", "auto"])
@pytest.mark.parametrize(("kind", "config"), [("vector", None), ("view", None), ("dict", "zoo"), ("vector", "own")])
def test_through_the_zoo(kind, config, bonus, tmp_path):
    (own := tmp_path / "own.yml").write_text("default: {policy: MlpPolicy, normalize: {norm_reward: false}}")
    conf_file = {None: None, "zoo": "zoo_configs.ppo_plain", "own": str(own)}[config]
    first, *others = (weights(dtype, kind, bonus, conf_file) for dtype in DTYPES)
    assert all(torch.equal(first, other) for other in others)


def test_the_zoos_own_command_gets_the_conversion_from_our_entry():
    assert zoo_configs.ppo_auto.hyperparams["default"]["vec_env_wrapper"] == ["surprise_envs.sb3.VecAsFloat"]


def test_the_bonus_alone():
    first, *others = (play(IntrinsicRewardWrapper(Digits(dtype, "vector"), **QUICK), 100) for dtype in DTYPES[:3])
    assert first.any() and all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("env_id", task_ids())
def test_none_of_our_tasks_has_an_integer_box_that_is_no_image(env_id):
    with gym.make(env_id) as env:
        space = env.observation_space
    assert not isinstance(space, spaces.Box) or space.dtype.kind == "f" or is_image_space(space)
