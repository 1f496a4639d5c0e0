"""The default bonus, part by part, against sums written out in plain Python."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import QUICK, Paying, Replay, Sampler, box, go_on, play
from pytest import approx
from stable_baselines3.common.vec_env import DummyVecEnv

from surprise_wrappers import IntrinsicReward, IntrinsicRewardWrapper, VecIntrinsicRewardWrapper
from surprise_wrappers.bonuses import ActionSurprisal, AdaptiveWeight, EarlyFade, Handover, Novelty, Sum
from surprise_wrappers.encoding import device_steps

FIT = 128
OPTIONS = {**QUICK, "train_freq": FIT, "eta": 1, "clip": 1e9, "seed": 0}


def standard(values, reference):
    return (values - np.mean(reference)) / np.std(reference)


def after(observations, steps=None, rewards=None, **options):
    env = IntrinsicRewardWrapper(Replay(np.array(observations), rewards), **OPTIONS | options)
    return env, play(env, steps or len(observations) - 1)


def part(env, name):
    return env.intrinsic_reward.bonus.sources()[f"{name}_share"].bonus


def reach(env):
    return part(env, "frontier").span


def share(env, name):
    return env.intrinsic_reward.bonus.bonus.parts["handover"]._weights[name]


def test_the_frontier_is_the_squared_distance_from_each_edge_by_the_other_edges_pull():
    fit, rng = 1000, np.random.default_rng(0)
    moves = np.concatenate([np.tile([0.3, -0.3], 50), rng.uniform(0.8, 1.2, 900), rng.normal(size=50)])
    x = np.append(0, moves.cumsum())
    options = {"train_freq": fit, "bonus": "frontier"}
    _, paid = after(np.column_stack([x, np.full(len(x), 7.0)]), **options)
    seen, step = x[: fit + 1], np.sqrt(np.mean(moves[:fit] ** 2))
    low, high = seen.min(), seen.max()
    pull_down, pull_up = (1 / (1 + np.diff(seen > line).sum() / 20) for line in (low + step, high - step))
    raw = (pull_up * (x - low) ** 2 + pull_down * (high - x) ** 2) / step**2
    assert paid[fit:] == approx(standard(raw[fit + 1 :], raw[1 : fit + 1]), abs=1e-4)


def test_a_wall_that_is_often_touched_stops_pulling():
    x = np.concatenate([np.tile([0.0, 1, 2, 1], 250), np.arange(25), np.arange(25)[::-1]])
    env, _ = after(x[:, None], train_freq=1040)
    assert 0 < part(env, "frontier").centre[0] < 2


def test_only_travel_has_reach():
    rng = np.random.default_rng(0)
    walked, noise, clock = (rng.normal(size=1001) + 1).cumsum(), rng.normal(size=1001), np.arange(1001) / 10
    reaches = [reach(after(each[:, None], train_freq=1000)[0]) for each in (walked, noise, clock)]
    assert reaches[0] == approx(1000 / np.sqrt(2), rel=0.1) and reaches[1] < 6 and reaches[2] == 0

    class Scattered(Replay):
        def reset(self, **arguments):
            self.observations = self.np_random.normal() + 1e-6 * noise[:, None]
            return super().reset(**arguments)

    play(env := IntrinsicRewardWrapper(gym.wrappers.TimeLimit(Scattered(noise[:, None]), 20), **OPTIONS), 3 * FIT)
    assert reach(env) == 0


@pytest.mark.parametrize("library", ["numpy", "torch"])
@pytest.mark.parametrize("scatter", [0, 90])
def test_a_range_that_resets_cover_is_not_travel(scatter, library, monkeypatch):
    monkeypatch.setattr(device_steps, "RESIDENT_ON", ("cpu",))
    place, ways = torch.tensor if library == "torch" else np.array, np.array([1, -0.5])
    reward = IntrinsicReward(box(1), spaces.Discrete(2), 2, **OPTIONS | {"train_freq": 800, "bonus": "frontier"})
    for step in range(400):  # two episodes, in which the envs take 200 steps each way
        x, zeros = ways * (step % 200) + scatter * (step >= 200), place(np.zeros(2))
        reward.step(place(x[:, None]), zeros, place((x + ways)[:, None]), zeros, place([step % 200 == 199] * 2), zeros)
    assert reward.bonus.bonus.span == approx(300 / np.sqrt(np.mean(ways**2)), rel=0.05)


def test_the_shares_follow_the_reach():
    x = np.tile(np.abs(np.arange(-200.0, 200)), 3)[:, None]
    env, _ = after(x, 1000, train_freq=500)
    near = 1 / (1 + (reach(env) / 200) ** 4)
    assert 0.3 < near < 0.7
    assert share(env, "novelty") == approx(near / np.hypot(near, 1 - near))


@pytest.mark.parametrize(
    ("reward", "options", "weight"),
    [
        (lambda episode, t: 0, {}, 1),
        (lambda episode, t: -2, {}, 80),
        (lambda episode, t: -2, {"extrinsic_weight": 0}, 1),
        (lambda episode, t: -2, {"without": "reward_scale"}, 1),
        (lambda episode, t: -t, {}, 1),
        (lambda episode, t: -1e-4, {}, 1),
        (lambda episode, t: 1e-3 * (t == 1), {}, 1),
        (lambda episode, t: 50 * (t == 3), {}, 50**0.5 * 0.5 ** (4 * 30 / 50)),
        (lambda episode, t: 50 * (t == 3), {"without": "fade"}, 50**0.5),
        (lambda episode, t: 2 * (t > 4 and episode % 2), {"without": "fade"}, 6**0.5),
        (lambda episode, t: 0.5 * (t == 3), {"without": "fade"}, 1),
        (lambda episode, t: 50 * (t == 3), {"extrinsic_weight": 0}, 1),
        (lambda episode, t: -1 + (episode >= 20 and t == 7), {}, 40 * 0.5 ** (4 * 10 / 50)),
    ],
)
def test_the_weight(reward, options, weight):
    env = IntrinsicRewardWrapper(Paying(reward), **OPTIONS | {"train_freq": 70} | options)
    play(env, 210)
    assert env.intrinsic_reward.figures()["eta"] == approx(weight)


def test_nothing_is_paid_or_fitted_while_the_task_is_solved_and_both_come_back():
    env = IntrinsicRewardWrapper(Paying(lambda episode, t: float(t == 3 and episode < 250)), **OPTIONS)
    assert play(env, 6 * FIT)[-FIT:].all()
    go_on(env, 4 * FIT)
    steps = env.intrinsic_reward.figures()["model_steps"]
    assert not go_on(env, 3 * FIT).any() and env.intrinsic_reward.figures()["model_steps"] == steps
    assert go_on(env, 4 * FIT)[-FIT:].std() > 0.05 and env.intrinsic_reward.figures()["model_steps"] > steps


def test_any_bonus_can_have_the_weights_rule():
    envs = [
        IntrinsicRewardWrapper(Paying(lambda episode, t: float(t == 3)), **OPTIONS | {"train_freq": 70}, bonus=bonus)
        for bonus in (AdaptiveWeight("rnd"), "rnd")
    ]
    faded, steady = (play(env, 140)[70:] for env in envs)
    assert faded == approx(steady * 0.5 ** (4 * 10 / 50), rel=1e-5)


@pytest.mark.parametrize(("fade", "factor"), [(True, 1 / (1 + 20 * (1 - 0.5 ** (10 / 50)))), (False, 1)])
def test_an_early_fade(fade, factor):
    envs = [
        IntrinsicRewardWrapper(Paying(lambda episode, t: float(t == 3)), **OPTIONS | {"train_freq": 70}, bonus=bonus)
        for bonus in (EarlyFade("rnd", fade), "rnd")
    ]
    faded, steady = (play(env, 140)[70:] for env in envs)
    assert faded == approx(steady * factor, rel=1e-5)


def test_a_sum_is_its_parts_times_their_shares():
    both, frontier, actions = (
        play(IntrinsicRewardWrapper(gym.make("Pendulum-v1"), **OPTIONS, bonus=bonus), 2 * FIT)
        for bonus in (Sum({"frontier": 3, "action_surprisal": 0.5}), "frontier", "action_surprisal")
    )
    assert both[FIT:].all() and both == approx(3 * frontier + 0.5 * actions, abs=1e-4)


def test_a_frozen_wrapper_follows_episodes_and_does_not_fade():
    env = IntrinsicRewardWrapper(gym.make("FrozenLake-v1"), **OPTIONS)
    play(env, 3 * FIT)
    twin, figures = pickle.loads(pickle.dumps(env)), env.intrinsic_reward.figures()
    visits = part(env, "novelty").visits.copy()
    env.freeze()
    twin.freeze()
    assert np.array_equal(play(env, FIT), play(twin, FIT))
    play(env, 2000)
    assert env.intrinsic_reward.figures() == figures
    assert np.array_equal(part(env, "novelty").visits, visits)


def test_a_state_goes_on_in_mid_episode_and_moves_to_other_numbers_of_envs(tmp_path):
    first, second = (IntrinsicRewardWrapper(gym.make("surprise/NoisyTV-v0"), **OPTIONS) for _ in range(2))
    second.freeze()
    for env in (first, second):
        play(env, 3 * FIT + 50)
    first.save_state(tmp_path / "state")
    visits = part(first, "novelty").visits.copy()
    second.load_state(tmp_path / "state")
    second.unfreeze()
    assert np.array_equal(go_on(first, 3 * FIT), go_on(second, 3 * FIT))
    many = VecIntrinsicRewardWrapper(DummyVecEnv([lambda: gym.make("surprise/NoisyTV-v0")] * 3), **OPTIONS)
    many.load_state(tmp_path / "state")
    assert np.array_equal(part(many, "novelty").visits, visits) and visits.any()
    assert not part(many, "novelty").episodes.lengths.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"without": "fading"}, "Bad option without"),
        ({"without": "fade", "bonus": "surprisal"}, "use bonus='auto'"),
        ({"bonus": "auto", "scaling": "paper"}, "does not go with"),
        ({"bonus": "rnd", "replay": "prioritized"}, "replay has no effect"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        IntrinsicRewardWrapper(Sampler(box(2)), **options)


def test_the_default_is_its_public_parts():
    own = AdaptiveWeight(Sum({Handover({Novelty(): 1}): 1 / 4, EarlyFade(ActionSurprisal()): 1 / 6}))
    ours, theirs = (
        play(IntrinsicRewardWrapper(gym.make("CartPole-v1"), **OPTIONS, bonus=b), 4 * FIT) for b in ("auto", own)
    )
    assert ours[-FIT:].all() and np.array_equal(ours, theirs)
