"""The paper's preset, its scaling and its baselines, against independent answers."""

import importlib
import itertools

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import (
    QUICK,
    Position,
    Replay,
    Sampler,
    box,
    feed,
    go_on,
    paid_for,
    play,
    raw_values,
    reward_for,
)
from pytest import approx
from surprise_envs import task_ids
from torch.distributions import Normal

from surprise_wrappers import IntrinsicRewardWrapper
from surprise_wrappers.encoding.transitions import Layout, Transitions
from surprise_wrappers.models.layers import split_layers
from surprise_wrappers.options import Settings

PAPER = {"preset": "paper", "train_freq": 100, "batch_size": 100, "net_arch": [8], "seed": 0, "device": "cpu"}
CHOICES = {
    "networks": ["shared", "separate"],
    "target": ["change", "next_obs"],
    "fit": ["adam", "trust_region"],
    "scaling": ["standard", "paper"],
}


def model_of(core):
    return getattr(core.bonus.bonus, "model", core.context.model)


def trained(fits, offset=2, **options):
    """A core, the weights after each of its fits, and its last batch. The first entry lies around ``offset``."""
    rng, layout, history = np.random.default_rng(0), Layout(2, 1, dtype=np.dtype(float)), []
    core = reward_for(layout, **{**PAPER, **options})
    for _ in range(fits):
        batch = Transitions(layout, rng.normal(size=(100, 5)) + np.array([offset, 0, 0, 0, 0]))
        feed(core, batch)
        history.append(model_of(core).weights[0])
    return core, history, batch


def density(core, weights, batch):
    """Separate tanh networks on raw (s, a) give the mean and the log deviation of s'."""
    layers = split_layers(core.context.model.sizes, torch.tensor(weights).double())
    x = torch.tensor(batch.rows[:, :3])
    mean, log_deviation = ((x @ w + b).tanh() @ v + c for (w, b), (v, c) in (layers[:2], layers[2:]))
    return Normal(mean, log_deviation.exp())


@pytest.mark.parametrize("bonus", ["surprisal", "prediction_error", "random"])
def test_the_preset_pays_the_papers_formula(bonus):
    core, history, batch = trained(3, bonus=bonus)
    model, next_obs = density(core, history[-1], batch), torch.tensor(batch.next_obs)
    raw = (next_obs - model.mean).norm(dim=1) if bonus == "prediction_error" else -model.log_prob(next_obs).sum(1)
    assert raw.mean() > 1
    assert paid_for(core, batch) == approx((0.001 * raw / raw.mean()).numpy(), rel=1e-4)
    assert np.array_equal(history[0], history[-1]) == (bonus == "random")


@pytest.mark.parametrize("lag", [1, 10])
def test_learning_progress_for_any_k(lag):
    core, history, batch = trained(12, bonus="learning_progress", lag=lag)
    now, before = (
        density(core, history[k], batch).log_prob(torch.tensor(batch.next_obs)).sum(1) for k in (-1, -1 - lag)
    )
    raw = (now - before).numpy()
    assert paid_for(core, batch) == approx(0.001 * raw / max(1, raw.mean()), rel=1e-3, abs=1e-7)


def test_raw_values_and_means_are_not_clipped_like_standard_ones():
    core, _, batch = trained(1, offset=100, bonus="random")
    (weights,) = model_of(core).weights
    split_layers(core.context.model.sizes, weights)[1][1][0, 0] = 100
    expected = -density(core, weights, batch).log_prob(torch.tensor(batch.next_obs)).sum(1)
    assert model_of(core).surprisals(batch)[0] == approx(expected.numpy(), rel=1e-3)


def test_a_model_that_has_stalled_is_reported():
    with pytest.warns(UserWarning, match="rejected 20 steps in a row"):
        _, history, _ = trained(20, target_kl=1e12)
    assert np.array_equal(history[0], history[-1])


def test_weights_start_glorot_uniform_with_no_bias():
    core, (weights,), _ = trained(1, bonus="random", net_arch=[400])
    for weight, bias in split_layers(core.context.model.sizes, weights):
        assert abs(weight).max() == approx((6 / sum(weight.shape)) ** 0.5, rel=0.02) and not bias.any()


@pytest.mark.parametrize(
    ("raw", "shift", "paid"),
    [
        ([2, 6], True, [0.5, 1.5]),
        ([0.1, 0.3], True, [0.1, 0.3]),
        ([-2, -6], False, [-0.5, -1.5]),
        ([-2, -6], True, [0.5, -0.5]),
        ([-0.1, -0.3], True, [0.1, -0.1]),
    ],
)
def test_the_papers_scale(raw, shift, paid):
    core = reward_for(Layout(1, 1), bonus=Position(), scaling="paper", nonnegative_mean=shift, eta=0.01, train_freq=2)
    batch = Transitions(Layout(1, 1), np.column_stack([raw, [0, 0], [0, 0]]))
    assert paid_for(feed(core, batch), batch) == approx(0.01 * np.array(paid))


def test_the_papers_scale_sees_surprisal_in_the_envs_units_under_either_target():
    def raw(units):
        walk = units * np.random.default_rng(0).normal(size=(101, 2)).cumsum(0)
        play(env := IntrinsicRewardWrapper(Replay(walk), **QUICK, scaling="paper"), 100)
        return env.intrinsic_reward.context.model.surprisals(
            Transitions(env.intrinsic_reward.encoder.layout, env.intrinsic_reward.history.waiting.rows)
        )[0]

    assert raw(1000) - raw(1) == approx(2 * np.log(1000), abs=1e-3)


def test_the_random_bonus_never_changes():
    play(env := IntrinsicRewardWrapper(gym.make("Pendulum-v1"), **QUICK, bonus="random"), 40)
    probe = Transitions(env.intrinsic_reward.encoder.layout, env.intrinsic_reward.history.waiting.rows.copy())
    before = model_of(env.intrinsic_reward).surprisals(probe)[0]
    go_on(env, 100)
    assert np.array_equal(model_of(env.intrinsic_reward).surprisals(probe)[0], before)


def test_prediction_error_of_a_class_is_the_distance_from_its_probabilities():
    layout, rng = Layout(1, 1, (3,), (2,)), np.random.default_rng(0)
    core = reward_for(layout, **QUICK, bonus="prediction_error")
    feed(core, Transitions(layout, rng.integers([2, 2, 2], size=(32, 3)).astype(float)))
    outcomes = Transitions(layout, np.float32([[0, 1, k] for k in range(3)]))
    chances = np.exp(-core.context.model.surprisals(outcomes)[0])
    assert raw_values(core, outcomes) == approx(np.linalg.norm(np.eye(3) - chances, axis=1), rel=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("choices", list(itertools.product(*CHOICES.values())), ids="-".join)
def test_the_parts_mix_and_resume_from_a_saved_state(choices, tmp_path):
    def wrapped():
        space = spaces.Dict(x=box(2), kind=spaces.Discrete(3))
        return IntrinsicRewardWrapper(Sampler(space), **QUICK, **dict(zip(CHOICES, choices, strict=True)))

    play(first := wrapped(), 80)
    first.save_state(tmp_path / "state")
    (second := wrapped()).load_state(tmp_path / "state")
    paid = play(first, 80)
    assert np.isfinite(paid).all() and paid.std() > 0 and np.array_equal(paid, play(second, 80))


def test_a_state_from_another_kind_of_model_is_refused(tmp_path):
    IntrinsicRewardWrapper(gym.make("Pendulum-v1"), target="next_obs").save_state(tmp_path / "state")
    with pytest.raises(ValueError, match="different target"):
        IntrinsicRewardWrapper(gym.make("Pendulum-v1")).load_state(tmp_path / "state")


@pytest.mark.filterwarnings("error", "ignore:The dynamics model has stopped")
@pytest.mark.parametrize("values", [np.zeros(401), 1e30 * np.sin(np.arange(401))], ids=["constant", "vast"])
def test_raw_targets_stay_finite(values):
    env = IntrinsicRewardWrapper(Replay(values[:, None]), **{**PAPER, "train_freq": 2, "target_kl": 1})
    assert np.isfinite(play(env, 400)).all()


def test_each_choice_brings_its_defaults_and_the_user_has_the_last_word():
    def some(**options):
        settings = Settings.parse(options)
        return settings.fit, settings.batch_size, settings.gradient_steps, settings.target, settings.eta

    assert some(preset="paper") == ("trust_region", 5000, 1, "next_obs", 0.001)
    assert some(preset="paper", fit="adam", eta=0.1) == ("adam", None, 20, "next_obs", 0.1)
    assert some(fit="trust_region") == ("trust_region", 5000, 1, "change", 0.03)
    for options, message in [
        ({"target_kl": 0.1}, "target_kl has no effect unless fit='trust_region'"),
        ({"preset": "paper", "clip": 3}, "clip has no effect unless scaling='standard'"),
        ({"preset": "Paper"}, "'default' or 'paper'"),
    ]:
        with pytest.raises(ValueError, match=message):
            Settings.parse(options)


@pytest.mark.parametrize("bonus", ["surprisal", "learning_progress"])
def test_the_papers_configs_differ_from_plain_in_the_bonus_alone(bonus):
    plain, table = (importlib.import_module(f"zoo_configs.trpo_paper_{arm}").hyperparams for arm in ("plain", bonus))
    assert table.keys() == plain.keys() and len(table.keys() & set(task_ids())) == 9
    for env_id in table.keys() - {"default"}:
        entry = table[env_id]
        ((options,),) = (callback.values() for callback in entry.pop("callback"))
        assert entry == plain[env_id]
        core = IntrinsicRewardWrapper(gym.make(env_id), **options).intrinsic_reward  # which checks that the memory fits
        assert (core.settings.bonus, core.settings.fit) == (bonus, "trust_region")
        assert core.history.budget.train_freq == entry["n_envs"] * entry["n_steps"]
