"""Run with ``pytest -m cuda`` on a machine that has a GPU."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import NAMES, QUICK, Sampler, box, documented_bonus, go_on, play, python, remembered, reward_on_walk, walk
from pytest import approx
from stable_baselines3 import PPO

from surprise_wrappers import IntrinsicReward, IntrinsicRewardCallback, IntrinsicRewardWrapper
from surprise_wrappers.encoding.spaces import Encoder
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models import formula

pytestmark = pytest.mark.cuda

ENVS = {
    "box": lambda: gym.make("Pendulum-v1"),
    "discrete": lambda: gym.make("FrozenLake-v1"),
    "wide": lambda: Sampler(box(376)),
    "image": lambda: Sampler(spaces.Box(0, 255, (4, 84, 84), np.uint8)),
}


def wrap(name, device, bonus="surprisal", **options):
    return IntrinsicRewardWrapper(ENVS[name](), bonus=bonus, device=device, train_freq=100, eta=1, **options)


def on_gpu(array):
    return torch.tensor(array, device="cuda")


@pytest.mark.parametrize("bonus", NAMES)
def test_each_bonus_agrees_with_the_cpu_over_a_few_fits(bonus):
    ours, theirs = (play(wrap("discrete", device, bonus), 300) for device in ("cuda", "cpu"))
    assert ours == approx(theirs, abs=0.02)


@pytest.mark.parametrize("options", [{}, {"replay": "prioritized"}, {"preset": "paper", "batch_size": 100}])
@pytest.mark.parametrize("name", ENVS)
def test_each_fit_and_space_agrees_with_the_cpu_over_a_few_fits(name, options):
    ours, theirs = (play(wrap(name, device, **options), 200) for device in ("cuda", "cpu"))
    assert ours.any() and ours == approx(theirs, abs=0.05)


@pytest.mark.parametrize("name", ENVS)
def test_runs_with_adam_repeat(name):
    assert np.array_equal(play(wrap(name, "cuda"), 300), play(wrap(name, "cuda"), 300))


def test_auto_fits_on_the_gpu_and_leaves_its_generator_alone():
    before, allocations = torch.cuda.get_rng_state(), torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    play(wrap("box", "auto"), 150)
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > allocations
    assert torch.equal(torch.cuda.get_rng_state(), before)


def test_a_large_batch_of_arrays_is_scored_on_the_gpu_alike(monkeypatch):
    play(env := wrap("wide", "cuda"), 150)
    model, batch = env.intrinsic_reward.context.model, Transitions(env.intrinsic_reward.encoder.layout, remembered(env))
    on_host = model.surprisals(batch)[0]
    monkeypatch.setattr(formula, "GPU_WORK", 0)
    assert model.surprisals(batch)[0] == approx(on_host, rel=1e-4)


@pytest.mark.parametrize(("source", "target"), [("cuda", "cpu"), ("cpu", "cuda")])
@pytest.mark.parametrize("bonus", ["auto", "rnd", "own"])
def test_state_moves_between_devices(source, target, bonus, tmp_path):
    bonus = documented_bonus() if bonus == "own" else bonus
    play(first := wrap("box", source, bonus), 250)
    first.save_state(tmp_path / "state")
    (second := wrap("box", target, bonus)).load_state(tmp_path / "state")
    assert play(second, 150) == approx(play(first, 150), abs=0.02)


def test_a_users_bonus_resumes_exactly_and_leaves_the_gpus_generator_alone(tmp_path):
    class Noisy(documented_bonus()):
        def score(self, batch):
            return super().score(batch) + torch.rand(len(batch), device=self.context.device).cpu().numpy()

    before, (first, second) = torch.cuda.get_rng_state(), (wrap("box", "cuda", Noisy) for _ in range(2))
    play(first, 150), play(second, 150)
    first.save_state(tmp_path / "state")
    second.load_state(tmp_path / "state")
    assert np.array_equal(go_on(first, 150), go_on(second, 150)) and torch.equal(torch.cuda.get_rng_state(), before)


@pytest.mark.parametrize("device", ["auto", "cpu"])
@pytest.mark.parametrize("bonus", NAMES)
def test_tensors_on_the_gpu_are_paid_as_arrays_are(bonus, device, tmp_path):
    arrays, tensors = reward_on_walk(bonus=bonus), reward_on_walk(bonus=bonus, device=device)
    for step, same in zip(walk(30), walk(30, place=on_gpu), strict=True):
        expected, paid = arrays.step(*step), tensors.step(*same)
        assert paid.is_cuda and paid.cpu().numpy() == approx(expected, abs=0.01)
    tensors.save_state(tmp_path / "state")
    arrays.load_state(tmp_path / "state")
    assert tensors.score(*same[:3]).cpu().numpy() == approx(arrays.score(*step[:3]), abs=2e-3)


@pytest.mark.parametrize("bonus", NAMES)
@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
def test_between_fits_the_host_never_waits_for_the_gpu(bonus):
    reward, steps = reward_on_walk(4096, bonus=bonus, device="auto", train_freq=40960), list(walk(39, 4096, on_gpu))
    for step in steps[:30]:
        reward.step(*step)
    torch.cuda.set_sync_debug_mode("error")
    try:
        paid = [reward.step(*step, {"success": step[4]}, valid=~step[4]) for step in steps[30:]]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.stack(paid).std() > 0.01


def test_a_bonus_that_takes_no_tensors_still_gives_one_back():
    class Door:
        lag, centred = 0, False

        def __call__(self, batch, model):
            return np.asarray(batch.obs[:, 2])

    reward = reward_on_walk(bonus=Door(), device="auto")
    paid = [(reward.step(*step), step[0]["door"]) for step in walk(6, place=on_gpu)]
    assert torch.equal(paid[-1][0], paid[-1][1] - 1.0)


def test_image_features_are_not_rounded_to_tf32():
    encoder = Encoder("observation", spaces.Box(0, 255, (4, 84, 84), np.uint8))
    frames, dtype = np.random.default_rng(0).integers(256, size=(5, 4, 84, 84), dtype=np.uint8), np.dtype(np.float32)
    assert encoder.encode(on_gpu(frames), dtype).cpu().numpy() == approx(encoder.encode(frames, dtype), abs=1)


def test_the_learned_encoder_trains_and_scores_on_the_gpu():
    space, options = spaces.Box(0, 255, (16, 16), np.uint8), {**QUICK, "eta": 1, "seed": 0, "bonus": "surprisal"}
    cpu, gpu = (
        IntrinsicReward(space, spaces.Discrete(2), 8, **options | {"device": device}, encoder="inverse_dynamics")
        for device in ("cpu", "cuda")
    )
    for obs, next_obs in np.random.default_rng(0).integers(256, size=(6, 2, 8, 16, 16), dtype=np.uint8):
        step = obs, np.arange(8) % 2, next_obs, *np.zeros((3, 8), np.float32)
        expected, paid = cpu.step(*step), gpu.step(*map(on_gpu, step))
    assert paid.is_cuda and expected.any() and paid.cpu().numpy() == approx(expected, abs=0.05)


def test_the_callback_follows_an_agent_on_the_gpu():
    agent = PPO("MlpPolicy", ENVS["box"](), n_steps=128, device="cuda")
    agent.learn(128, callback := IntrinsicRewardCallback(train_freq=50))
    assert callback.wrapper.intrinsic_reward.context.device.type == "cuda"


def test_cuda_is_started_by_neither_a_constructor_nor_an_agent_on_the_cpu():
    script = """
import gymnasium as gym, numpy as np, torch
from stable_baselines3 import PPO
from surprise_wrappers import *
make = lambda: IntrinsicRewardWrapper(gym.make("CartPole-v1"), device="cuda", train_freq=5)
envs = gym.vector.AsyncVectorEnv([make], context="fork")
envs.reset()
print(any(envs.step(np.array([step % 2]))[4]["intrinsic_reward"][0] for step in range(8)))
envs.close()
agent = PPO("MlpPolicy", IntrinsicRewardWrapper(gym.make("CartPole-v1"), train_freq=50), n_steps=128, device="cpu")
agent.train = lambda: None
agent.learn(128, IntrinsicRewardCallback())
print(torch.cuda.is_initialized())
"""
    assert python("-c", script).stdout.split() == ["True", "False"]
