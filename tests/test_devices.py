"""Nothing touches a GPU unasked. The tests that need one are in test_cuda.py."""

import gymnasium as gym
import pytest
import torch
from gymnasium import spaces
from helpers import QUICK, Sampler, play
from stable_baselines3 import PPO

from surprise_wrappers import IntrinsicRewardCallback, IntrinsicRewardWrapper

AUTO = {**QUICK, "device": "auto"}


@pytest.fixture
def untouchable_gpu(monkeypatch):
    def start():
        pytest.fail("CUDA was started")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "_lazy_init", start)


def frames():
    return Sampler(spaces.Box(0, 255, (8, 8), "uint8"))


@pytest.mark.parametrize("device", ["auto", "cuda", torch.device("cuda:0")])
@pytest.mark.parametrize("bonus", ["auto", "rnd"])
def test_building_resetting_and_loading_touch_no_gpu(device, bonus, untouchable_gpu, tmp_path):
    play(trained := IntrinsicRewardWrapper(frames(), **QUICK, bonus=bonus), 40)
    trained.save_state(tmp_path / "state")
    IntrinsicRewardCallback(device=device)
    env = IntrinsicRewardWrapper(frames(), **QUICK | {"device": device}, bonus=bonus)
    env.reset(seed=0)
    env.load_state(tmp_path / "state")
    assert env.intrinsic_reward.context.device.type == "cpu"
    env.step(0)
    assert env.intrinsic_reward.context.device.type == "cuda"


@pytest.mark.parametrize("way", ["wrapper", "callback"])
def test_with_the_callback_auto_follows_an_agent_on_the_cpu(way, untouchable_gpu):
    env = IntrinsicRewardWrapper(frames(), **AUTO) if way == "wrapper" else frames()
    agent = PPO("MlpPolicy", env, n_steps=64, device="cpu")
    agent.train = lambda: None  # torch's optimisers ask CUDA whether it is capturing
    agent.learn(64, callback := IntrinsicRewardCallback(**AUTO if way == "callback" else {}))
    assert callback.wrapper.intrinsic_reward.fits == 2


def test_beside_an_agent_on_mps_the_bonus_stays_on_the_cpu():
    env = IntrinsicRewardWrapper(gym.make("Pendulum-v1"), **AUTO)
    env.intrinsic_reward.follow_device(torch.device("mps"))
    assert play(env, 40).any() and env.intrinsic_reward.context.device.type == "cpu"
