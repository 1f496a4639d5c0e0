"""RND, ICM and disagreement, against networks written out in NumPy."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import QUICK, Sampler, box, feed, paid_for, play, raw_values, reward_for
from pytest import approx

from surprise_wrappers import IntrinsicRewardWrapper
from surprise_wrappers.encoding.transitions import Layout, Transitions
from surprise_wrappers.models.layers import split_layers

each_baseline = pytest.mark.parametrize("bonus", ["rnd", "icm", "disagreement"])


def fitted(bonus, layout, rows, **options):
    return feed(reward_for(layout, **{**QUICK, "bonus": bonus, **options}), Transitions(layout, rows))


def optimiser(core):
    return core.bonus.bonus.networks.optimiser


def networks(core):
    layers = split_layers(optimiser(core).sizes, optimiser(core).weights)
    return [
        lambda *x, a=a, b=b: np.tanh(np.hstack(x) @ a[0] + a[1]) @ b[0] + b[1]
        for a, b in zip(layers[::2], layers[1::2], strict=True)
    ]


@each_baseline
def test_the_formula_on_a_tape_in_numpy_and_in_torch(bonus):
    rng, layout = np.random.default_rng(0), Layout(2, 1, (3,), (2,))
    x, moved, (kind, next_kind), action = (
        rng.normal(5, 3, 60),
        rng.normal(size=60),
        rng.integers(3, size=(2, 60)),
        rng.integers(2, size=60),
    )
    batch = Transitions(layout, np.column_stack([x, kind, action, moved, next_kind - kind]))
    core = fitted(bonus, layout, batch.rows, eta=1, clip=100)
    real, next_real = (((each - x.mean()) / x.std())[:, None] for each in (x, x + moved))
    obs, next_obs, hot = (
        np.hstack([real, np.eye(3)[kind]]),
        np.hstack([next_real, np.eye(3)[next_kind]]),
        np.eye(2)[action],
    )
    first, second, *_ = nets = networks(core)
    if bonus == "rnd":
        raw = np.mean((first(next_obs) - second(next_obs)) ** 2, 1)
    elif bonus == "icm":
        raw = np.mean((second(first(obs), hot) - first(next_obs)) ** 2, 1)
    else:
        raw = np.var([net(obs, hot) for net in nets], 0).mean(1)
    assert raw_values(core, batch) == approx(raw, rel=1e-3)
    on_torch = Transitions(layout, torch.from_numpy(batch.rows))
    assert raw_values(core, on_torch).numpy() == approx(raw, rel=1e-3)
    assert raw_values(core, Transitions(layout, np.tile(batch.rows, (3, 1))))[:60] == approx(raw, rel=1e-3)
    for batch.refilled in (False, True):
        assert paid_for(core, batch) == approx((raw - raw.mean()) / raw.std(), abs=1e-3)


@each_baseline
def test_familiar_transitions_earn_less_than_new_ones(bonus):
    rng, layout = np.random.default_rng(0), Layout(1, 1)
    x, push = rng.normal(size=(2, 2000))
    core = fitted(
        bonus, layout, np.column_stack([x, push, push]), gradient_steps=300, learning_rate=0.01, net_arch=[32]
    )
    familiar, new = (raw_values(core, Transitions(layout, np.column_stack([at, push, push]))) for at in (x, x + 6))
    assert np.median(new) > 3 * np.median(familiar)


def test_rnds_target_stays_fixed():
    env = IntrinsicRewardWrapper(gym.make("Pendulum-v1"), **QUICK, bonus="rnd")
    (before, after) = [np.split((play(env, 64), optimiser(env.intrinsic_reward).weights)[1], 2) for _ in range(2)]
    assert not np.array_equal(before[0], after[0]) and np.array_equal(before[1], after[1])


def test_icms_inverse_model_reaches_the_entropy_of_the_action():
    rng, layout = np.random.default_rng(0), Layout(1, 2, (), (3, 2))
    x, (shown, hidden) = rng.normal(size=2000), (rng.integers(n, size=2000) for n in (3, 2))
    options = {"gradient_steps": 300, "learning_rate": 0.01, "batch_size": 128, "net_arch": [32]}
    core = fitted("icm", layout, np.column_stack([x, shown, hidden, shown]), **options)
    feed(core, Transitions(layout, np.column_stack([x, shown, hidden, shown])))
    assert optimiser(core).loss == approx(0.8 * np.log(2), abs=0.05)


@each_baseline
def test_a_saved_state_goes_on(bonus, tmp_path):
    def wrapped():
        return IntrinsicRewardWrapper(Sampler(spaces.Dict(x=box(2), kind=spaces.Discrete(3))), **QUICK, bonus=bonus)

    play(first := wrapped(), 80)
    first.save_state(tmp_path / "state")
    (second := wrapped()).load_state(tmp_path / "state")
    paid = play(first, 80)
    assert paid.std() > 0.01 and np.array_equal(paid, play(second, 80))
