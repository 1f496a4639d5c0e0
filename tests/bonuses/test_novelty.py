"""Novelty's counts, and what it takes for a state."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import QUICK, Sampler, box, play, remembered
from pytest import approx

from surprise_wrappers import IntrinsicReward, IntrinsicRewardWrapper
from surprise_wrappers.bonuses import Novelty
from surprise_wrappers.bonuses.predictability import explained_shares
from surprise_wrappers.encoding import device_steps

FIT = 128
OPTIONS = {**QUICK, "train_freq": FIT, "eta": 1, "clip": 1e9, "seed": 0}


class Raw(Novelty):
    centred = False


def test_a_first_visit_in_the_episode_is_paid_by_the_episodes_that_came_before():
    env = IntrinsicRewardWrapper(Sampler(spaces.MultiDiscrete([3, 4])), **OPTIONS, bonus="novelty")
    before, _ = env.reset(seed=0)
    visits, episode, raw, paid = Counter(), set(), [], []
    for step in range(1, 3 * FIT + 1):
        obs, _, done, _, info = env.step(0)
        cell, first = tuple(obs), tuple(obs) not in episode
        raw.append(first / (1 + visits[cell] / 5) ** 0.75)
        paid.append(info["intrinsic_reward"])
        if step > FIT:
            visits[cell] += first
            episode.add(cell)
        else:  # the cells are drawn later, and the memory's entries into them are counted
            visits[cell] += cell != tuple(before)
        before = obs
        if done or step % 50 == 0:  # a reset in mid-episode starts a new one too
            (before, _), episode = env.reset(), set()
    _, sample, last = np.reshape(raw, (3, FIT))
    assert not np.any(paid[: 2 * FIT])
    assert paid[2 * FIT :] == approx((last - sample.mean()) / sample.std(), abs=1e-5)


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_visits_are_exact_for_each_of_thousands_of_envs(library, monkeypatch):
    monkeypatch.setattr(device_steps, "RESIDENT_ON", ("cpu",))
    count, rng, place = 2048, np.random.default_rng(0), torch.tensor if library == "torch" else np.array
    options = {"bonus": Raw(), "eta": 1, "train_freq": 4 * count, "device": "cpu"}
    reward = IntrinsicReward(spaces.MultiDiscrete([12, 12]), spaces.Discrete(2), count, **options)
    seen, visits, zeros = np.zeros((count, 12, 12), bool), np.zeros((12, 12)), place(np.zeros(count))
    for step in range(150):
        (obs, next_obs), done = rng.integers(12, size=(2, count, 2)), rng.random(count) < 0.01
        valid = ~done | (rng.random(count) < 0.5) | (step < 4)
        paid = reward.step(place(obs), zeros, place(next_obs), zeros, place(done), zeros, valid=place(valid))
        counted = (obs != next_obs).any(1)
        if step >= 4:
            counted = valid & ~seen[np.arange(count), *next_obs.T]
            assert np.asarray(paid) == approx(counted / (1 + visits[*next_obs.T] / 5) ** 0.75, rel=1e-5)
            seen[np.arange(count), *next_obs.T], seen[done] = True, False
        np.add.at(visits, tuple(next_obs.T), counted)


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_the_rarest_entry_that_moves_raises_the_pay(library, monkeypatch):
    monkeypatch.setattr(device_steps, "RESIDENT_ON", ("cpu",))
    count, place = 9_999, torch.tensor if library == "torch" else np.array
    reward = IntrinsicReward(box(3), spaces.Discrete(2), count, bonus=Raw(), eta=1, train_freq=count, device="cpu")
    moves = np.arange(count)[:, None] < [count, 99, 9]  # in every step, one in a hundred, and one in a thousand
    reward.step(
        np.zeros((count, 3)), np.zeros(count), moves * (np.arange(count)[:, None] % 2 * 2.0 - 1), *np.zeros((3, count))
    )
    far = np.full((4, 3), 50.0)
    paid = reward.score(
        place(far), place(np.zeros(4)), place(far + np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1], [1, 1, 1]]))
    )
    assert np.asarray(paid) == approx(1 + 8 * np.log([1, 10, 100, 100]), rel=1e-5)


def cells_after(env, steps, **options):
    play(env := IntrinsicRewardWrapper(env, seed=0, device="cpu", **{"bonus": "novelty"} | options), steps)
    return env, env.intrinsic_reward.bonus.bonus.cells


@pytest.mark.parametrize("task", ["NoisyRooms", "CrowdedRooms"])
def test_the_model_leaves_out_noise_drift_clocks_and_others_who_wander(task):
    _, judged = cells_after(gym.make(f"surprise/{task}-v0"), 10_000)
    assert judged.cells_per_unit[:2].tolist() == [1, 1] and not judged.cells_per_unit[2:].any()
    _, blind = cells_after(gym.make(f"surprise/{task}-v0"), 10_000, bonus=Novelty(use_model=False))
    assert blind.cells_per_unit[2:].any() and blind.cells_per_unit[0] < 1


def test_the_explained_share_of_an_entry_is_that_of_its_variance():
    rng, options = np.random.default_rng(0), {"gradient_steps": 600, "train_freq": 20_000, "device": "cpu", "seed": 0}
    space = spaces.Tuple([box(3), spaces.Discrete(3), spaces.Discrete(2)])
    reward = IntrinsicReward(space, spaces.Discrete(2), 20_000, bonus="surprisal", **options)
    (x, noise), (actions, a, b), c = (
        rng.normal(size=(2, 20_000, 3)),
        rng.integers(2, size=(3, 20_000)),
        rng.integers(3, size=20_000),
    )
    push = 2.0 * actions - 1
    # The action alone moves the first, and half of the second's move is the first. The third forgets itself.
    after = x * [1, 1, 0.5] + np.column_stack([push, x[:, 0] + noise[:, 1], noise[:, 2]])
    reward.step((x, c, a), actions, (after, actions, b), *np.zeros((3, 20_000)))
    assert explained_shares(reward.context.model, reward.history.latest(4096)) == approx([1, 0.5, 0, 1, 0], abs=0.08)


class Screen(gym.Env):
    """A corridor whose first half shows eight entries of noise."""

    action_space = spaces.Discrete(3)

    def __init__(self, discrete):
        self.discrete = discrete
        self.observation_space = spaces.MultiDiscrete([20] + [10] * 8) if discrete else box(9)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return self.step(1)[0], {}

    def step(self, action):
        self.place = min(max(self.place + action - 1, 0), 19)
        noise = self.np_random.uniform(0, 10, 8) * (self.place < 10)
        return np.append(self.place, noise).astype(self.observation_space.dtype), 0.0, False, False, {}


@pytest.mark.parametrize("discrete", [False, True])
def test_a_screen_of_noise_does_not_multiply_the_cells(discrete):
    _, cells = cells_after(gym.wrappers.TimeLimit(Screen(discrete), 100), 15_000)
    assert cells.cells_per_unit[0] > 0 and cells.distinct <= 0.3


def test_cells_are_as_fine_as_they_can_be_while_steps_share_them():
    env, cells = cells_after(gym.make("FrozenLake8x8-v1"), 5_000)
    assert cells.distinct == len(np.unique(remembered(env)[-4096:, [0, 2]].sum(1))) / 4096
    _, cells = cells_after(gym.make("surprise/ArmButtons-v0"), 5_000)
    assert 0.2 < cells.distinct <= 0.3
