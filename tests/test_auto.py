"""The default bonus, part by part, against sums written out in plain Python."""

import pickle
from collections import Counter as Tally

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import QUICK, Replay, Sampler, box, go_on, play, remembered
from pytest import approx
from stable_baselines3.common.vec_env import DummyVecEnv

from surprise_wrappers import IntrinsicRewardWrapper, VecIntrinsicRewardWrapper
from surprise_wrappers.bonuses.auto import steps

FIT = 128
OPTIONS = {**QUICK, "train_freq": FIT, "eta": 1, "clip": 1e9, "seed": 0}


def standard(values, reference):
    return (values - np.mean(reference)) / np.std(reference)


def after(observations, steps=None, rewards=None, **options):
    env = IntrinsicRewardWrapper(Replay(np.array(observations), rewards), **OPTIONS | options)
    return env, play(env, steps or len(observations) - 1)


def reach(env):
    core = env.curiosity
    return core.auto.extent.frontier(core.moments, core.auto.tally[steps.LONGEST])[2]


def test_novelty_pays_a_first_visit_in_the_episode_by_the_root_of_its_count():
    env = IntrinsicRewardWrapper(Sampler(spaces.MultiDiscrete([3, 4])), **OPTIONS, without="surprisal")
    env.reset(seed=0)
    visits, counted, episode, raw, paid = Tally(), Tally(), set(), [], []
    for step in range(1, 3 * FIT + 1):
        obs, _, done, _, info = env.step(0)
        raw.append((tuple(obs) not in episode) / np.sqrt(counted[tuple(obs)] + 1))
        paid.append(info["intrinsic_reward"])
        episode.add(tuple(obs))
        visits[tuple(obs)] += 1
        if step % FIT == 0:
            counted = visits.copy()
        if done or step % 50 == 0:  # a reset in mid-episode starts a new one too
            env.reset()
            episode = set()
    raw = np.array(raw)
    assert not np.any(paid[: 2 * FIT])
    assert paid[2 * FIT :] == approx(standard(raw[2 * FIT :], raw[FIT : 2 * FIT]), abs=1e-5)


def test_envs_in_the_same_state_are_each_paid_for_their_first_visit():
    observations = np.arange(600.0)[:, None] // 3 % 7
    envs = VecIntrinsicRewardWrapper(
        DummyVecEnv([lambda: gym.wrappers.TimeLimit(Replay(observations), 30)] * 4), **OPTIONS
    )
    envs.reset()
    paid = np.array([envs.step(np.zeros((4, 1)))[1] for _ in range(200)])
    assert envs.curiosity.auto.scales[0, 3] > 0 and paid == approx(paid[:, [0] * 4], abs=1e-5)


def test_the_frontier_is_the_squared_distance_from_each_edge_by_the_other_edges_pull():
    fit, rng = 1000, np.random.default_rng(0)
    moves = np.concatenate([np.tile([0.3, -0.3], 50), rng.uniform(0.8, 1.2, 900), rng.normal(size=50)])
    x = np.append(0, moves.cumsum())
    options = {"train_freq": fit, "without": ["surprisal", "novelty"]}
    _, paid = after(np.column_stack([x, np.full(len(x), 7.0)]), **options)
    seen, step = x[: fit + 1], np.sqrt(np.mean(moves[:fit] ** 2))
    low, high = seen.min(), seen.max()
    pull_down, pull_up = (1 / (1 + np.diff(seen > line).sum() / 20) for line in (low + step, high - step))
    raw = (pull_up * (x - low) ** 2 + pull_down * (high - x) ** 2) / step**2
    assert paid[fit:] == approx(standard(raw[fit + 1 :], raw[1 : fit + 1]), abs=1e-4)


def test_a_wall_that_is_often_touched_stops_pulling():
    x = np.concatenate([np.tile([0.0, 1, 2, 1], 250), np.arange(25), np.arange(25)[::-1]])
    env, _ = after(x[:, None], train_freq=1040)
    assert 0 < env.curiosity.auto.plan[steps.FRONTIER_CENTRE, 0] < 2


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


def test_the_shares_follow_the_reach():
    x = np.tile(np.abs(np.arange(-200.0, 200)), 3)[:, None]
    env, _ = after(x, 1000, train_freq=500)
    auto, near = env.curiosity.auto, 1 / (1 + (reach(env) / 200) ** 4)
    assert 0.3 < near < 0.7
    assert auto.surprisal_weight == approx(near / 2 / np.linalg.norm([near / 2, near, 1 - near]))


def test_noise_stays_in_one_cell_and_unique_states_are_not_counted():
    env = IntrinsicRewardWrapper(gym.make("surprise/NoisyTV-v0"), **OPTIONS | {"train_freq": 1000})
    play(env, 3000)
    places = np.unique(remembered(env)[:, 0])
    assert np.count_nonzero(env.curiosity.auto.tables[steps.VISITS]) <= len(places) + 2
    unique = IntrinsicRewardWrapper(Sampler(spaces.MultiBinary(40)), **OPTIONS)
    play(unique, 3 * FIT)
    assert unique.curiosity.auto.surprisal_weight == approx(1)


class Paying(Sampler):
    """Pays ``reward(episode, step)``."""

    def __init__(self, reward):
        super().__init__(box(2))
        self.reward, self.episode = reward, -1

    def reset(self, **arguments):
        self.episode += 1
        return super().reset(**arguments)

    def step(self, action):
        obs, _, *rest = super().step(action)
        return obs, self.reward(self.episode, self.t), *rest


@pytest.mark.parametrize(
    ("reward", "options", "weight"),
    [
        (lambda episode, t: 0, {}, 1),
        (lambda episode, t: -2, {}, 20),
        (lambda episode, t: -2, {"extrinsic_weight": 0}, 1),
        (lambda episode, t: -2, {"without": "reward_scale"}, 1),
        (lambda episode, t: -t, {}, 1),
        (lambda episode, t: -1e-4, {}, 1),
        (lambda episode, t: 1e-3 * (episode < 10 and t == 1), {}, 1e-3 / 2),
        (lambda episode, t: 50 * (episode < 20 and t > 3), {}, 1 / 4),
        (lambda episode, t: 50 * (episode < 20 and t > 3), {"without": "fade"}, 1),
        (lambda episode, t: -1 + (episode >= 20 and t == 7), {}, 10 * 6 / 7 / 2),
    ],
)
def test_the_weight(reward, options, weight):
    env = IntrinsicRewardWrapper(Paying(reward), **OPTIONS | {"train_freq": 70} | options)
    play(env, 210)
    assert env.curiosity.weight == approx(weight)


def test_after_a_hundred_successes_nothing_is_paid_or_fitted(tmp_path):
    env = IntrinsicRewardWrapper(Paying(lambda episode, t: 1), **OPTIONS)
    assert play(env, 6 * FIT)[-FIT:].all()
    fits = env.curiosity.fits
    assert not go_on(env, 3 * FIT).any() and (env.curiosity.fits, env.curiosity.transitions_seen) == (fits, 9 * FIT)
    env.save_state(tmp_path / "state")
    (restored := IntrinsicRewardWrapper(Paying(lambda episode, t: 0), **OPTIONS)).load_state(tmp_path / "state")
    assert not play(restored, 3 * FIT).any()


def test_an_episode_that_never_ends_succeeds_every_thousand_steps():
    env, _ = after(np.zeros((2501, 1)), rewards=np.full(2501, 0.01), train_freq=2500)
    assert env.curiosity.weight == approx(0.1 * 0.5 ** (3 / 10))


def test_a_frozen_wrapper_follows_episodes_and_does_not_fade():
    env = IntrinsicRewardWrapper(gym.make("FrozenLake-v1"), **OPTIONS)
    play(env, 3 * FIT)
    twin, tally = pickle.loads(pickle.dumps(env)), env.curiosity.auto.tally.copy()
    env.freeze()
    assert np.array_equal(play(env, FIT), play(twin, FIT))
    play(env, 2000)
    assert np.array_equal(env.curiosity.auto.tally, tally)


def test_a_state_goes_on_in_mid_episode_and_moves_to_other_numbers_of_envs(tmp_path):
    first, second = (IntrinsicRewardWrapper(gym.make("surprise/NoisyTV-v0"), **OPTIONS) for _ in range(2))
    second.freeze()
    for env in (first, second):
        play(env, 3 * FIT + 50)
    first.save_state(tmp_path / "state")
    second.load_state(tmp_path / "state")
    second.unfreeze()
    assert np.array_equal(go_on(first, 3 * FIT), go_on(second, 3 * FIT))
    many = VecIntrinsicRewardWrapper(DummyVecEnv([lambda: gym.make("surprise/NoisyTV-v0")] * 3), **OPTIONS)
    many.load_state(tmp_path / "state")
    assert many.curiosity.auto.tables[steps.VISITS].sum() == 3 * FIT
    assert not many.curiosity.auto.tables[steps.VISITOR].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"without": "fading"}, "Bad option without"),
        ({"without": "fade", "bonus": "surprisal"}, "no effect unless bonus='auto'"),
        ({"bonus": "auto", "scaling": "paper"}, "does not go with"),
        ({"bonus": "rnd", "replay": "prioritized"}, "does not go with"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        IntrinsicRewardWrapper(Sampler(box(2)), **options)
