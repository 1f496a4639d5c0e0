"""The model, the bonuses and their scale, against independent answers."""

import math

import numpy as np
import pytest
import torch
from helpers import QUICK
from pytest import approx
from torch.distributions import Categorical, Normal
from torch.nn.functional import one_hot

from surprise_wrappers.config import Settings
from surprise_wrappers.curiosity import Curiosity
from surprise_wrappers.dynamics.model import Architecture, DynamicsModel
from surprise_wrappers.dynamics.network import initial_weights, split_layers
from surprise_wrappers.replay.memory import Memory
from surprise_wrappers.scaling import Scale
from surprise_wrappers.transitions import Layout, Transitions

CPU, FLOAT = torch.device("cpu"), np.dtype(float)


def make_core(layout, **options):
    return Curiosity(Settings.parse({"seed": 0, "device": "cpu", **options}), layout, FLOAT)


def linear_world(rng, n, noise=0.5):
    """s' = s + a + noise, in two dimensions."""
    obs, actions = rng.normal(size=(2, n, 2))
    return Transitions(Layout(2, 2), np.hstack([obs, actions, actions + noise * rng.normal(size=(n, 2))]))


@pytest.mark.parametrize("host_rows", [10**6, 0], ids=["numpy", "torch"])
def test_surprisal_is_the_log_density_of_torch_distributions(host_rows):
    rng, n = np.random.default_rng(0), 50
    layout = Layout(5, 2, obs_classes=(2, 3, 3), action_classes=(4,))
    architecture = Architecture(layout, (7, 6), FLOAT, CPU)
    architecture.host_rows = host_rows
    weights = 3 * initial_weights(architecture.sizes, rng)
    centre = np.array([1, -1, 0, 0, 0, 0.5] + [0] * 6)
    scale = rng.uniform(0.5, 2, layout.width)
    obs, next_obs = (np.hstack([rng.normal(size=(n, 2)), rng.integers([2, 3, 3], size=(n, 3))]) for _ in "ab")
    actions = np.hstack([rng.normal(size=(n, 1)), rng.integers(4, size=(n, 1))])
    rows = np.hstack([obs, actions, next_obs - obs])

    table, after = torch.tensor(rows), torch.tensor(next_obs)
    reals = (table - torch.tensor(centre)) / torch.tensor(scale)
    hot = [one_hot(table[:, column].long(), classes) for column, classes in [(2, 2), (3, 3), (4, 3), (6, 4)]]
    x = torch.hstack([reals[:, [0, 1, 5]], *hot])
    for weight, bias in split_layers(architecture.sizes, torch.tensor(weights).double()):
        x = (out := x @ weight + bias).tanh()
    mean, log_variance, *logits = out.split([2, 2, 2, 3, 3], dim=1)
    unit = torch.tensor(scale[7:9])
    gaussian = Normal(table[:, :2] + unit * mean, unit * (log_variance.exp() + math.exp(-4)).sqrt())
    expected = -gaussian.log_prob(after[:, :2]).sum(1)
    for entry, values in enumerate(logits, 2):
        expected -= Categorical(logits=values).log_prob(after[:, entry])

    model = DynamicsModel(architecture, weights, centre, scale)
    assert model.surprisal(Transitions(layout, rows)) == approx(expected.numpy(), rel=1e-4)


def test_the_fit_reaches_the_entropy_of_a_gaussian_world():
    rng, core = np.random.default_rng(0), make_core(Layout(2, 2), gradient_steps=500)
    core.observe(linear_world(rng, 5000))
    entropy = math.log(2 * math.pi * math.e * 0.5**2)
    assert core.models[0].surprisal(linear_world(rng, 20_000)).mean() == approx(entropy, abs=0.04)


def test_the_fit_reaches_the_probabilities_of_a_discrete_world():
    rng, layout = np.random.default_rng(0), Layout(1, 1, (3,), (2,))
    obs, actions = rng.integers(3, size=5000), rng.integers(2, size=5000)
    next_obs = (obs + actions * (rng.random(5000) < 0.8)) % 3
    core = make_core(layout, gradient_steps=500)
    core.observe(Transitions(layout, np.stack([obs, actions, next_obs - obs], 1)))
    cases = Transitions(layout, np.array([[2.0, 1, -2], [2, 1, 0], [1, 0, 0], [1, 0, 1]]))
    assert np.exp(-core.models[0].surprisal(cases)) == approx([0.8, 0.2, 1, 0], abs=0.05)


@pytest.mark.parametrize("lag", [1, 3])
def test_learning_progress_compares_models_lag_fits_apart(lag):
    rng = np.random.default_rng(0)
    core = make_core(Layout(2, 2), **QUICK, bonus="learning_progress", lag=lag)
    probe, history = linear_world(rng, 9), []
    for _ in range(6):
        core.observe(linear_world(rng, 32))
        history.append(core.models[0].surprisal(probe))
    assert core.bonus(probe, core.models) == approx(history[-1 - lag] - history[-1])


@pytest.mark.parametrize("bonus", ["surprisal", "learning_progress"])
def test_the_bonus_is_centred_and_has_a_deviation_of_eta(bonus):
    batch = linear_world(np.random.default_rng(0), 5000)
    core = make_core(batch.layout, bonus=bonus, eta=0.2, clip=100)
    assert not core.score(batch).any()
    core.observe(batch)
    assert (core.score(batch).mean(), core.score(batch).std()) == approx((0, 0.2), abs=1e-4)


def test_scale_stays_centred_when_it_clips_and_does_not_magnify_noise():
    raw = np.array([0.0] * 99 + [100.0])
    paid = Scale.fit(raw, clip=5).apply(raw, eta=1)
    assert (paid.mean(), np.ptp(paid)) == approx((0, 5 + 1 / 99**0.5), abs=1e-6)
    noise = np.random.default_rng(0).normal(0, 1e-6, 100)
    assert abs(Scale.fit(noise, clip=5).apply(noise, eta=1)).max() < 1e-3


def test_learning_starts_delays_the_first_fit():
    rng, core = np.random.default_rng(0), make_core(Layout(2, 2), **QUICK, learning_starts=90)
    fits = []
    for _ in range(4):
        core.observe(linear_world(rng, 32))
        fits.append(core.fits)
    assert (fits, len(core.memory)) == ([0, 0, 1, 2], 128)


def test_a_diverging_fit_is_undone():
    rng, core = np.random.default_rng(0), make_core(Layout(2, 2), **QUICK)
    core.observe(linear_world(rng, 32))
    before = core.fit.state.clone()
    core.settings = core.settings.model_copy(update={"learning_rate": 1e38})
    with pytest.warns(UserWarning, match="undone"):
        core.observe(linear_world(rng, 32))
    assert torch.equal(core.fit.state, before)
    assert np.isfinite(core.score(linear_world(rng, 32))).all()


@pytest.mark.parametrize("seed", range(10))
def test_memory_is_a_queue_that_grows_as_needed(seed):
    rng = np.random.default_rng(seed)
    memory, everything = Memory(capacity := int(rng.integers(1, 200)), 1, CPU), []
    for _ in range(30):
        rows = rng.random((rng.integers(0, 30), 1), np.float32)
        memory.add(rows)
        everything += rows.tolist()
        assert memory.take(np.arange(len(memory))).tolist() == everything[-capacity:]
        assert len(memory._rows) <= min(capacity, 4 * len(everything))
