"""The model, the bonuses and their scale, against independent answers."""

import math
from dataclasses import replace

import numba
import numpy as np
import pytest
import torch
from helpers import QUICK, Position, feed, paid_for, raw_values, reward_for
from pytest import approx
from torch.distributions import Categorical, Normal
from torch.nn.functional import one_hot

from surprise_wrappers.encoding.transitions import Layout, Transitions
from surprise_wrappers.models import kernel
from surprise_wrappers.models.dynamics import DynamicsModel
from surprise_wrappers.models.layers import initial_weights, split_layers
from surprise_wrappers.models.memory import Memory
from surprise_wrappers.options import Settings

CPU, FLOAT = torch.device("cpu"), np.dtype(float)


def make_core(layout, **options):
    return reward_for(replace(layout, dtype=FLOAT), **options)


def model_with(layout, weights, centre, scale, net_arch):
    model = DynamicsModel(replace(layout, dtype=FLOAT), Settings.parse({"net_arch": net_arch}), CPU)
    model.weights, model.centre, model.scale = weights[None], centre, scale
    return model


def constant(model):
    """What ``surprisals`` leaves out of the log density."""
    layout = model.architecture.layout
    return np.log(model.scale[layout.change_start :][: layout.real_obs_width] * math.sqrt(2 * math.pi)).sum()


def linear_world(rng, n, noise=0.5):
    """s' = s + a + noise, in two dimensions."""
    obs, actions = rng.normal(size=(2, n, 2))
    return Transitions(Layout(2, 2), np.hstack([obs, actions, actions + noise * rng.normal(size=(n, 2))]))


@pytest.mark.parametrize(
    ("n", "library"), [(50, np.asarray), (99, np.asarray), (50, torch.tensor)], ids=["tape", "numpy", "torch"]
)
def test_surprisal_is_the_log_density_of_torch_distributions(n, library):
    rng = np.random.default_rng(0)
    layout = Layout(5, 2, obs_classes=(2, 3, 3), action_classes=(4,))
    sizes = [(15, 7), (7, 6), (6, 12)]
    weights = 3 * initial_weights(sizes, rng)
    centre = np.array([1, -1, 0, 0, 0, 0.5] + [0] * 6)
    scale = rng.uniform(0.5, 2, layout.width)
    obs, next_obs = (np.hstack([rng.normal(size=(n, 2)), rng.integers([2, 3, 3], size=(n, 3))]) for _ in "ab")
    actions = np.hstack([rng.normal(size=(n, 1)), rng.integers(4, size=(n, 1))])
    rows = np.hstack([obs, actions, next_obs - obs])

    table, after = torch.tensor(rows), torch.tensor(next_obs)
    reals = (table - torch.tensor(centre)) / torch.tensor(scale)
    hot = [one_hot(table[:, column].long(), classes) for column, classes in [(2, 2), (3, 3), (4, 3), (6, 4)]]
    x = torch.hstack([reals[:, [0, 1, 5]], *hot])
    for weight, bias in split_layers(sizes, torch.tensor(weights).double()):
        x = (out := x @ weight + bias).tanh()
    mean, log_variance, *logits = out.split([2, 2, 2, 3, 3], dim=1)
    unit = torch.tensor(scale[7:9])
    gaussian = Normal(table[:, :2] + unit * mean, unit * (log_variance.exp() + math.exp(-4)).sqrt())
    expected = -gaussian.log_prob(after[:, :2]).sum(1)
    for entry, values in enumerate(logits, 2):
        expected -= Categorical(logits=values).log_prob(after[:, entry])

    model = model_with(layout, weights, centre, scale, (7, 6))
    ours = np.asarray(model.surprisals(Transitions(layout, library(rows)))[0]) + constant(model)
    assert ours == approx(expected.numpy(), rel=1e-4)


def test_the_fit_reaches_the_entropy_of_a_gaussian_world():
    rng, core = np.random.default_rng(0), make_core(Layout(2, 2), gradient_steps=500)
    feed(core, linear_world(rng, 50_000))
    entropy = math.log(2 * math.pi * math.e * 0.5**2)
    surprisal = core.context.model.surprisals(linear_world(rng, 20_000))[0].mean() + constant(core.context.model)
    assert surprisal == approx(entropy, abs=0.04)


def test_the_fit_reaches_the_probabilities_of_a_discrete_world():
    rng, layout = np.random.default_rng(0), Layout(1, 1, (3,), (2,))
    obs, actions = rng.integers(3, size=5000), rng.integers(2, size=5000)
    next_obs = (obs + actions * (rng.random(5000) < 0.8)) % 3
    core = make_core(layout, gradient_steps=500)
    feed(core, Transitions(layout, np.stack([obs, actions, next_obs - obs], 1)))
    cases = Transitions(layout, np.float32([[2, 1, -2], [2, 1, 0], [1, 0, 0], [1, 0, 1]]))
    assert np.exp(-core.context.model.surprisals(cases)[0]) == approx([0.8, 0.2, 1, 0], abs=0.05)


@pytest.mark.parametrize("lag", [1, 3])
def test_learning_progress_compares_models_lag_fits_apart(lag):
    rng = np.random.default_rng(0)
    core = make_core(Layout(2, 2), **QUICK, bonus="learning_progress", lag=lag)
    probe, history = linear_world(rng, 9), []
    for _ in range(6):
        feed(core, linear_world(rng, 32))
        history.append(core.context.model.optimiser.weights)
    before, now = (
        model_with(probe.layout, weights, core.context.model.centre, core.context.model.scale, [8]).surprisals(probe)[0]
        for weights in (history[-1 - lag], history[-1])
    )
    assert raw_values(core, probe) == approx(before - now, abs=1e-6)


@pytest.mark.parametrize("bonus", ["surprisal", "learning_progress"])
def test_the_bonus_is_centred_and_has_a_deviation_of_eta(bonus):
    batch = linear_world(np.random.default_rng(0), 1000)
    core = make_core(batch.layout, train_freq=1000, bonus=bonus, eta=0.2, clip=100)
    assert not paid_for(core, batch).any()
    feed(core, batch)
    assert (paid_for(core, batch).mean(), paid_for(core, batch).std()) == approx((0, 0.2), abs=1e-4)


def test_scale_stays_centred_when_it_clips_and_does_not_magnify_noise():
    def paid(raw):
        batch = Transitions(Layout(1, 1), np.column_stack([raw, np.zeros((100, 2))]))
        return paid_for(feed(make_core(batch.layout, bonus=Position(), eta=1, train_freq=100), batch), batch)

    clipped = paid([0.0] * 99 + [100.0])
    assert (clipped.mean(), np.ptp(clipped)) == approx((0, 5 + 1 / 99**0.5), abs=1e-6)
    assert abs(paid(np.random.default_rng(0).normal(0, 1e-6, 100))).max() < 1e-3


def test_learning_starts_delays_the_first_fit():
    rng, core = np.random.default_rng(0), make_core(Layout(2, 2), **QUICK, learning_starts=90)
    fits = []
    for _ in range(4):
        feed(core, linear_world(rng, 32))
        fits.append(core.fits)
    assert (fits, len(core.history.memory)) == ([0, 0, 1, 2], 128)


def test_a_diverging_fit_is_undone():
    rng, core = np.random.default_rng(0), make_core(Layout(2, 2), **QUICK)
    feed(core, linear_world(rng, 32))
    model = core.context.model
    before, model._settings = model.optimiser.state.copy(), core.settings.model_copy(update={"learning_rate": 1e38})
    with pytest.warns(UserWarning, match="undone"):
        feed(core, linear_world(rng, 32))
    assert np.array_equal(model.optimiser.state, before)
    assert np.isfinite(paid_for(core, linear_world(rng, 32))).all()


@pytest.mark.parametrize("seed", range(10))
def test_memory_is_a_queue_that_grows_as_needed(seed):
    rng = np.random.default_rng(seed)
    memory, everything = Memory(capacity := int(rng.integers(1, 200)), 1), []
    for _ in range(30):
        rows = rng.random((rng.integers(0, 30), 1), np.float32)
        memory.add(rows)
        everything += rows.tolist()
        assert memory.take(np.arange(len(memory))).tolist() == everything[-capacity:]
        assert len(memory._rows) <= min(capacity, 16 * len(everything))


@pytest.mark.parametrize("bonus", ["surprisal", "learning_progress", "prediction_error"])
@pytest.mark.parametrize("form", [{}, {"networks": "separate", "target": "next_obs", "learning_rate": 0.003}])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("num_envs", [1, 7, 700])
@pytest.mark.parametrize(
    "layout",
    [Layout(3, 1), Layout(200, 2), Layout(2, 1, (), (3,)), Layout(4, 1, (2, 3, 2), (2,)), Layout(1, 1, (3,))],
)
def test_scoring_by_tape_or_numpy_equals_the_formula_in_torch(layout, num_envs, dtype, form, bonus):
    rng = np.random.default_rng(0)

    def batch(n):
        shape = n, layout.width
        obs, actions, after = np.split(
            np.where(layout.is_real(), rng.standard_t(3, shape), rng.integers(2, size=shape)),
            [layout.obs_width, layout.change_start],
            1,
        )
        return Transitions(layout, np.hstack([obs, actions, after - obs], dtype=dtype))

    core = reward_for(
        replace(layout, dtype=np.dtype(dtype)), **{**QUICK, "bonus": bonus, "eta": 1, "learning_rate": 0.05, **form}
    )
    for size in (num_envs, 1, num_envs + 1):
        seen, probe = batch(40), batch(size)
        feed(core, seen)
        probe.rows = probe.rows.astype(core.encoder.layout.dtype)
        on_torch = paid_for(core, Transitions(layout, torch.from_numpy(probe.rows)))
        assert paid_for(core, probe) == approx(on_torch.numpy(), abs=1e-3)


def test_the_kernels_exp_and_log():
    x = np.linspace(-40, 40, 2001)
    exp, log = numba.njit(lambda x: kernel.exp(x)), numba.njit(lambda x: kernel.log(x))
    assert [exp(value) for value in x] == approx(np.exp(x), rel=2e-7, abs=0)
    assert [log(value) for value in np.exp(x)] == approx(x, rel=2e-7, abs=5e-7)
