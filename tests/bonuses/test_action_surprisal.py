"""The model of the policy, against the policies that made the data."""

import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import box
from pytest import approx
from torch.distributions import Categorical, Normal

from surprise_wrappers import IntrinsicReward

ROWS = 2048


def fitted(action_space, obs, actions):
    reward = IntrinsicReward(
        box(2), action_space, ROWS, bonus="action_surprisal", eta=1, train_freq=ROWS, seed=0, device="cpu"
    )
    reward.step(obs, actions, obs, *np.zeros((3, ROWS)))
    return reward


def policies(obs):
    x = torch.as_tensor(obs)
    return Normal(5 + 3 * x.tanh(), torch.tensor([0.5, 2.0])), Categorical(
        logits=torch.stack([x[:, 0], -x[:, 0], 0 * x[:, 0]], 1)
    )


@pytest.mark.parametrize("kind", ["real", "discrete", "both"])
@pytest.mark.parametrize("count", [50, 1000])  # which are scored in different ways
def test_it_pays_the_nats_of_the_policy_less_their_mean(kind, count):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        obs = torch.randn(ROWS + count, 2).double().numpy() * 0.7
        normal, choice = policies(obs)
        real, discrete = normal.sample(), choice.sample()
    nats = torch.column_stack([-normal.log_prob(real), -choice.log_prob(discrete)]).numpy()
    space, pick, entries = {
        "real": (box(2), lambda rows: real[rows].numpy(), [0, 1]),
        "discrete": (spaces.Discrete(3), lambda rows: discrete[rows].numpy(), [2]),
        "both": (
            spaces.Tuple([box(2), spaces.Discrete(3)]),
            lambda rows: (real[rows].numpy(), discrete[rows].numpy()),
            [0, 1, 2],
        ),
    }[kind]
    old, new, expected = np.s_[:ROWS], np.s_[ROWS:], nats[:, entries].mean(1)
    paid = fitted(space, obs[old], pick(old)).score(obs[new], pick(new), obs[new])
    assert np.median(abs(paid - (expected[new] - expected.mean()))) < 0.15  # 49 weights are fitted to 2,048 actions
    assert np.corrcoef(paid, expected[new])[0, 1] > 0.9


def test_an_action_that_is_never_taken_counts_as_one_in_a_hundred():
    obs = np.random.default_rng(0).normal(size=(ROWS, 2))
    reward = fitted(spaces.Discrete(2), obs, np.zeros(ROWS, int))
    assert reward.score(obs[:2], [0, 1], obs[:2]) == approx([0, np.log(100)], abs=0.01)
