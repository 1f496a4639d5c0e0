"""The paper's fit, against a dense solve and torch.distributions."""

import math

import numpy as np
import pytest
import torch
from pytest import approx
from torch.distributions import Categorical, Normal, kl_divergence

from surprise_wrappers.encoding.transitions import Layout
from surprise_wrappers.models import trust_region
from surprise_wrappers.models.fit import Minibatch
from surprise_wrappers.models.likelihood import Architecture, Likelihood
from surprise_wrappers.models.ops import torch_ops
from surprise_wrappers.models.units import Units
from surprise_wrappers.options import Settings

HIDDEN = 2


class Tiny:
    """Two real entries, a real action and maybe an entry of three classes, under separate networks."""

    def __init__(self, seed, discrete=False, dtype=np.float64, n=200):
        rng, self.classes = np.random.default_rng(seed), 3 * discrete
        layout = Layout(2 + discrete, 1, (3,) * discrete)
        self.architecture = Architecture(layout, (HIDDEN,), True, True)
        ops = torch_ops(torch.device("cpu"))
        self.likelihood = Likelihood(self.architecture, ops)
        obs, actions = rng.normal(size=(n, 2)), rng.normal(size=(n, 1))
        next_obs, (kind, next_kind) = (
            np.sin(obs) + actions + 0.3 * rng.normal(size=(n, 2)),
            rng.integers(3, size=(2, n)),
        )
        self.x = torch.tensor(np.hstack([obs, actions, np.eye(3)[kind][:, : self.classes]]))
        self.next_obs, self.next_kind = torch.tensor(next_obs), torch.tensor(next_kind)
        if discrete:
            obs, next_obs = np.column_stack([obs, kind]), np.column_stack([next_obs, next_kind])
        units = Units.of(layout, np.zeros(layout.width), np.ones(layout.width), float, self.architecture.limit)
        rows = torch.tensor(np.hstack([obs, actions, next_obs - obs]))
        self.rows = units.standardise(ops._replace(float32=lambda x: x), rows)
        count = sum((fan_in + 1) * fan_out for fan_in, fan_out in self.architecture.sizes)
        self.fit = trust_region.TrustRegionFit(self.architecture.sizes)
        self.fit.start(rng.normal(0, 0.5, count).astype(dtype))
        if dtype == np.float32:
            self.rows = self.rows.float()
        else:
            likelihood = self.likelihood
            likelihood._halves, likelihood._minus_ones = likelihood._halves.double(), likelihood._minus_ones.double()

    def weights(self):
        return torch.tensor(self.fit.weights).double()

    def layers(self, weights):
        inputs = self.x.shape[1]
        shapes = [(inputs + 1, HIDDEN), (HIDDEN + 1, 2 + self.classes), (inputs + 1, HIDDEN), (HIDDEN + 1, 2)]
        return [part.view(shape) for part, shape in zip(weights.split([a * b for a, b in shapes]), shapes, strict=True)]

    def distributions(self, weights):
        a, b, c, d = self.layers(weights)
        first, log_deviation = ((self.x @ u[:-1] + u[-1]).tanh() @ v[:-1] + v[-1] for u, v in [(a, b), (c, d)])
        normal = Normal(first[:, :2], ((2 * log_deviation).exp() + 1e-8).sqrt())
        return [normal, Categorical(logits=first[:, None, 2:])] if self.classes else [normal]

    def loss(self, weights, alpha):
        outcomes = zip(self.distributions(weights), [self.next_obs, self.next_kind[:, None]], strict=False)
        squares = sum(layer[:-1].square().sum() for layer in self.layers(weights))
        return -sum(p.log_prob(value).sum(1).mean() for p, value in outcomes) + alpha / 2 * squares

    def kl(self, new, old, rows=None):
        pairs = zip(self.distributions(new), self.distributions(old), strict=True)
        return sum(kl_divergence(p, q)[:rows].sum(1).mean() for p, q in pairs)

    def step(self, **options):
        return self.fit.step(self.likelihood, Minibatch(self.rows), Settings.parse({"fit": "trust_region", **options}))


@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize(("kappa", "alpha", "subsample"), [(1e-6, 0, 1), (1e-3, 1, 1), (0.01, 0.1, 0.5)])
def test_the_step_equals_a_dense_solve(kappa, alpha, subsample, discrete, monkeypatch):
    monkeypatch.setattr(trust_region, "CG_STEPS", 500)  # enough to converge
    tiny = Tiny(0, discrete)
    old = tiny.weights()
    gradient = torch.autograd.functional.jacobian(lambda w: tiny.loss(w, alpha), old)
    fisher = torch.autograd.functional.hessian(lambda w: tiny.kl(w, old, int(200 * subsample)), old)
    fisher += 1e-5 * torch.eye(len(old))
    direction = torch.linalg.solve(fisher, gradient)
    full = direction * (2 * kappa / (direction @ fisher @ direction)).sqrt()
    candidates = (old - 0.8**k * full for k in range(15))
    expected = next(w for w in candidates if tiny.kl(w, old) <= kappa and tiny.loss(w, alpha) < tiny.loss(old, alpha))

    surprisal = tiny.step(target_kl=kappa, l2_penalty=alpha, fisher_subsample=subsample)
    assert (tiny.weights() - expected).norm() < 1e-3 * (old - expected).norm()
    assert surprisal + math.log(2 * math.pi) == approx(tiny.loss(old, 0).item())


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kappa", [1e-3, 0.1, 10])
def test_no_accepted_step_exceeds_kappa_or_raises_the_loss(kappa, seed):
    tiny, sizes = Tiny(seed, discrete=seed % 2, dtype=np.float32), []
    for _ in range(15):
        old = tiny.weights()
        tiny.step(target_kl=kappa, l2_penalty=0.01, fisher_subsample=0.1)
        sizes.append(tiny.kl(tiny.weights(), old).item())
        assert tiny.loss(tiny.weights(), 0.01) <= tiny.loss(old, 0.01) + 1e-6
    assert 0 < max(sizes) <= kappa * 1.0001
    assert tiny.fit.steps == np.count_nonzero(sizes)


def test_a_step_that_fails_is_rejected():
    tiny = Tiny(0, dtype=np.float32)
    old = tiny.weights()
    tiny.step(target_kl=1e12)  # even the last backtrack overshoots
    tiny.rows[0, -1] = math.inf
    tiny.step()
    assert torch.equal(tiny.weights(), old) and tiny.fit.steps == 0


def test_ten_conjugate_gradient_steps_solve_ten_unknowns():
    rng = np.random.default_rng(0)
    root, b = torch.tensor(rng.normal(size=(30, 10))), torch.tensor(rng.normal(size=10))
    solution = trust_region.conjugate_gradient(lambda v: root.T @ (root @ v), b, trust_region.CG_STEPS)
    assert solution.numpy() == approx(torch.linalg.solve(root.T @ root, b).numpy())
