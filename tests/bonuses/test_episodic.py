"""E3B, NovelD, RIDE, RE3, pseudo-counts and NGU, against their papers' formulas on whole episodes."""

import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import QUICK, Sampler, box, go_on, play, reward_on_walk, walk
from numpy.linalg import norm
from pytest import approx

from surprise_wrappers import IntrinsicReward, IntrinsicRewardWrapper
from surprise_wrappers.bonuses import neighbours
from surprise_wrappers.encoding import device_steps
from surprise_wrappers.models.layers import split_layers

each_bonus = pytest.mark.parametrize("bonus", ["e3b", "noveld", "ride", "re3", "pseudo_counts", "ngu"])
MOVES = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])


def grid_walk(steps, seed, lengths=(7, 90, 23)):
    """Three envs on a grid of 5 by 5, with episodes of different lengths."""
    rng, obs = np.random.default_rng(seed), np.zeros((3, 2))
    for t in range(1, steps + 1):
        actions, done = rng.integers(4, size=3), t % np.array(lengths) == 0
        next_obs = (obs + MOVES[actions]).clip(0, 4)
        yield obs, actions, next_obs, np.zeros(3), done, done & False
        obs = next_obs * ~done[:, None]


SEEN, REACHED = (np.concatenate([step[field] for step in grid_walk(300, 0)]) for field in (0, 2))
MEAN, DEVIATION = SEEN.mean(0), SEEN.std(0)


def trained(bonus, **options):
    options = QUICK | {"train_freq": 300, "eta": 1, "clip": 1e6, "seed": 0} | options
    reward = IntrinsicReward(box(2), spaces.Discrete(4), 3, bonus=bonus, **options)
    for step in grid_walk(300, 0):
        reward.step(*step)
    reward.reset()
    return reward


def in_numpy(bonus):
    """Its networks, as functions of observations in the units of the training data."""
    layers = split_layers(bonus.networks.optimiser.sizes, bonus.networks.optimiser.weights.astype(float))
    return [
        lambda x, a=a, b=b: np.tanh((x - MEAN) / DEVIATION @ a[0] + a[1][0]) @ b[0] + b[1][0]
        for a, b in zip(layers[::2], layers[1::2], strict=True)
    ]


def nearest_squares(code, earlier):
    return np.sort(((earlier - code) ** 2).sum(1))[:10]


def expected(name, bonus, states, memory=1024):
    """For the last of an episode's states."""
    first, *others = in_numpy(bonus)
    *earlier, code = first(states)
    visits = (states[1:] == states[-1]).all(1).sum()
    if name == "e3b":
        return code @ np.linalg.solve(0.1 * np.eye(32) + np.transpose(earlier) @ earlier, code)
    if name == "noveld":
        before, after = norm(first(states[-2:]) - others[0](states[-2:]), axis=1)
        return max(after - 0.5 * before, 0) * (visits == 1)
    if name == "ride":
        return norm(code - earlier[-1]) / np.sqrt(visits)
    if name == "re3":
        return np.log(1 + np.sort(norm(first(REACHED) - code, axis=1))[2])
    squares = nearest_squares(code, np.array(earlier[-memory - 1 :]))
    kernel = 1e-4 / (np.maximum(squares / bonus.usual_distance - 0.008, 0) + 1e-4)
    episodic = 1 / (np.sqrt(kernel.sum()) + 1e-3)
    if name == "pseudo_counts":
        return episodic
    predictor, target = in_numpy(bonus.rnd)
    errors, error = (((predictor(x) - target(x)) ** 2).mean(-1) for x in (REACHED, states[-1]))
    return episodic * np.clip(1 + (error - errors.mean()) / errors.std(), 1, 5)


def check_formula(name, place, shift=0.0, **known):
    reward, episodes, pairs = trained(name), [[], [], []], []
    reward.freeze()
    scale = reward.bonus.scale
    for obs, actions, next_obs, *rest in grid_walk(100, 1):
        paid = np.asarray(reward.step(*map(place, (obs + shift, actions, next_obs + shift, *rest))))
        for env, states in enumerate(episodes):
            states += [obs[env] + shift] * (not states) + [next_obs[env] + shift]
            raw = paid[env] * scale.deviation + scale.clipped_mean
            pairs.append((raw, expected(name, reward.bonus.bonus, np.array(states), **known)))
            states[:] = [] if rest[1][env] else states
    ours, theirs = np.transpose(pairs)
    assert theirs.std() > 0.01 * theirs.mean() > 0 and ours == approx(theirs, rel=2e-3, abs=1e-3 * theirs.std())


@each_bonus
@pytest.mark.parametrize("place", [np.asarray, torch.tensor])
def test_the_formula_on_arrays_and_on_tensors(bonus, place, monkeypatch):
    monkeypatch.setattr(device_steps, "RESIDENT_ON", ("cpu",))
    check_formula(bonus, place, shift=0.3 * (bonus == "re3"))  # its memory holds each point of the grid many times


def test_a_long_episode_keeps_its_newest_codes(monkeypatch):
    monkeypatch.setattr(neighbours, "FIRST_ROOM", 4)
    monkeypatch.setattr(neighbours, "MOST_CODES", 16)
    check_formula("pseudo_counts", np.asarray, memory=16)


def test_the_kernels_unit_is_the_neighbours_mean_squared_distance_since_the_last_fit():
    reward, episodes, squares = trained("pseudo_counts"), [[], [], []], []
    encoder = in_numpy(reward.bonus.bonus)[0]
    for step in grid_walk(100, 1):
        reward.step(*step)
        for env, codes in enumerate(episodes):
            codes.append(encoder(step[0][env]))
            squares += list(nearest_squares(encoder(step[2][env]), np.array(codes)))
            codes[:] = [] if step[4][env] else codes
    assert reward.bonus.bonus.usual_distance == approx(np.mean(squares), rel=1e-4)


@pytest.mark.parametrize("bonus", ["e3b", "ride", "pseudo_counts"])
def test_the_code_learns_to_tell_the_action(bonus):
    reward = trained(bonus, gradient_steps=150, learning_rate=0.01, net_arch=[32], batch_size=64)
    assert reward.figures()["model_loss"] < np.log(4) / 3


@each_bonus
def test_every_kind_of_space_resumes_exactly_in_mid_episode(bonus, tmp_path):
    parts = spaces.Tuple([spaces.MultiDiscrete([3, 2]), spaces.MultiBinary(2), spaces.Discrete(3, start=1)])
    observations = spaces.Dict(x=box(2), parts=parts, image=spaces.Box(0, 255, (8, 8), np.uint8))
    actions = spaces.Dict(push=spaces.Box(-1, 1, (2,)), keys=spaces.MultiDiscrete([2, 3]))
    first, second = (IntrinsicRewardWrapper(Sampler(observations, actions), **QUICK, bonus=bonus) for _ in range(2))
    play(first, 80), play(second, 80)
    first.save_state(tmp_path / "state")
    second.load_state(tmp_path / "state")
    paid = go_on(first, 80)
    assert paid.std() > 0.005 and np.array_equal(paid, go_on(second, 80))


@each_bonus
def test_frozen_it_follows_episodes_and_learns_nothing(bonus):
    reward = trained(bonus)
    reward.freeze()
    first, second = ([reward.step(*step) for step in grid_walk(120, 1, (5, 40, 60))] for _ in range(2))
    assert np.array_equal(first, second) and np.std(first) > 0


@each_bonus
@pytest.mark.parametrize("place", [np.asarray, torch.tensor])
def test_a_row_that_is_no_transition_leaves_its_episode_alone(bonus, place, monkeypatch):
    monkeypatch.setattr(device_steps, "RESIDENT_ON", ("cpu",))
    steady, broken = trained(bonus, train_freq=450), trained(bonus, train_freq=450)
    for obs, actions, next_obs, rewards, *ends in grid_walk(20, 1):
        going_on = np.zeros(3, bool)
        broken.step(*map(place, (obs * np.nan, actions, obs * np.nan, rewards, going_on, going_on)), valid=going_on)
        step = [*map(place, (obs, actions, next_obs, rewards, *ends))]
        assert np.asarray(broken.step(*step)) == approx(np.asarray(steady.step(*step)), abs=1e-5)


@each_bonus
def test_in_a_mix_each_pays_its_share(bonus):
    shares = {bonus: 3, "frontier": 4}
    mixed = reward_on_walk(bonus=shares)
    for step in walk(30):
        mixed.step(*step)
    figures = mixed.figures()
    assert 0.2 < figures["frontier_share"] < 0.8 and figures[f"{bonus}_share"] == approx(1 - figures["frontier_share"])
