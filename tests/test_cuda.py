"""Run with ``pytest -m cuda`` on a machine that has a GPU."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import Sampler, box, play

from surprise_wrappers import IntrinsicRewardWrapper
from surprise_wrappers.encoding.transitions import Transitions

pytestmark = pytest.mark.cuda

ENVS = {
    "box": lambda: gym.make("Pendulum-v1"),
    "discrete": lambda: gym.make("FrozenLake-v1"),
    "wide": lambda: Sampler(box(376)),
    "image": lambda: Sampler(spaces.Box(0, 255, (4, 84, 84), np.uint8)),
}


def wrap(name, device, bonus="surprisal"):
    return IntrinsicRewardWrapper(ENVS[name](), bonus=bonus, device=device, train_freq=100, eta=1)


@pytest.mark.parametrize("bonus", ["auto", "rnd", "icm", "disagreement"])
def test_the_other_bonuses_agree_with_the_cpu(bonus):
    on_gpu, on_cpu = (play(wrap("discrete", device, bonus), 300) for device in ("cuda", "cpu"))
    assert on_gpu == pytest.approx(on_cpu, abs=0.02)


def test_auto_keeps_the_memory_and_the_fit_on_the_gpu_and_leaves_its_generator_alone():
    before = torch.cuda.get_rng_state()
    play(env := wrap("box", "auto"), 150)
    assert env.intrinsic_reward.memory.take(np.arange(1)).is_cuda and env.intrinsic_reward.fit.state.is_cuda
    assert torch.equal(torch.cuda.get_rng_state(), before)


@pytest.mark.parametrize("name", ENVS)
def test_runs_repeat_and_agree_with_the_cpu(name):
    paid = play(wrap(name, "cuda"), 300)
    assert np.array_equal(paid, play(wrap(name, "cuda"), 300))
    assert paid == pytest.approx(play(wrap(name, "cpu"), 300), abs=0.02)


def test_scoring_on_the_gpu_agrees_with_the_host():
    play(env := wrap("wide", "cuda"), 150)
    core = env.intrinsic_reward
    batch = Transitions(core.layout, core.waiting.rows)
    on_host = core.model.surprisals(batch)[0]
    core.architecture.host_rows = 0
    assert core.model.surprisals(batch)[0] == pytest.approx(on_host, rel=1e-4)


@pytest.mark.parametrize(("source", "target"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_state_moves_between_devices(source, target, tmp_path):
    play(first := wrap("box", source), 150)
    first.save_state(tmp_path / "state")
    (second := wrap("box", target)).load_state(tmp_path / "state")
    assert play(second, 150) == pytest.approx(play(first, 150), abs=0.02)


def test_the_papers_fit_agrees_with_the_cpu():
    options = {"preset": "paper", "train_freq": 100, "batch_size": 100, "eta": 1}
    on_gpu, on_cpu = (play(IntrinsicRewardWrapper(ENVS["box"](), device=d, **options), 300) for d in ("cuda", "cpu"))
    assert on_gpu == pytest.approx(on_cpu, abs=0.05)
