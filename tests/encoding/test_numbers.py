"""Awkward data gives bounded bonuses, and bad data is refused before it is stored."""

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import SyncVectorEnv
from helpers import QUICK, Counter, Replay, play, remembered
from pytest import approx
from stable_baselines3.common.vec_env import DummyVecEnv

from surprise_wrappers import IntrinsicRewardWrapper, VecIntrinsicRewardWrapper, vector

pytestmark = pytest.mark.filterwarnings("error")
each_bonus = pytest.mark.parametrize("bonus", ["auto", "surprisal", "learning_progress"])
STEPS = np.arange(401)


def bonuses(observations, **options):
    return play(IntrinsicRewardWrapper(Replay(observations), **{**QUICK, "eta": 1, **options}), 400)


def walk():
    return np.random.default_rng(0).normal(size=(401, 2)).cumsum(0)


@each_bonus
@pytest.mark.parametrize(("units", "offset"), [(1e-12, 0), (1e15, 0), (1, 1e9), ([1e-6, 1e6, 3, 1e-9, 0.1], -7)])
def test_units_and_offset_do_not_matter(bonus, units, offset):
    constant, late, clock = np.ones(401), np.maximum(STEPS - 200, 0) % 3, STEPS / 7
    observations = np.column_stack([walk(), constant, late, clock])
    assert bonuses((observations + offset) * units, bonus=bonus) == approx(bonuses(observations, bonus=bonus), abs=0.02)


AWKWARD = {
    "all constant": np.full((401, 2), 3.0),
    "late mover": np.column_stack([walk(), 1e6 * (STEPS > 300) * np.sin(STEPS)]),
    "heavy tails": np.random.default_rng(0).standard_cauchy((401, 2)) ** 3,
    "one vast outlier": np.where(STEPS[:, None] == 150, 1e200, walk()),
    "growing": walk() * 1.15 ** STEPS[:, None],
    "float32 extremes": (np.random.default_rng(0).uniform(-1, 1, (401, 2)) * 1e37).astype(np.float32),
}


@each_bonus
@pytest.mark.parametrize("train_freq", [1, 32])
@pytest.mark.parametrize("case", AWKWARD)
def test_bonuses_are_bounded(case, train_freq, bonus):
    paid = bonuses(AWKWARD[case], bonus=bonus, train_freq=train_freq, gradient_steps=1)
    assert abs(paid).max() <= 2 * 5
    assert not paid[:train_freq].any()


def test_the_first_move_of_a_constant_entry_is_the_most_surprising_step():
    assert bonuses(np.column_stack([walk(), 1e-9 * (STEPS > 300)]), bonus="surprisal")[290:310].argmax() == 10


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("field", ["next observation", "action", "reward"])
def test_bad_input_is_named_and_not_stored(field, value):
    observations, rewards, actions = walk(), np.zeros(401), np.zeros((401, 2, 1))
    {"next observation": observations[:, 1], "action": actions[:, 1], "reward": rewards}[field][5] = value
    envs = DummyVecEnv([lambda: Replay(walk()), lambda: Replay(observations, rewards)])
    envs = VecIntrinsicRewardWrapper(envs, **QUICK)
    envs.reset()
    for t in range(1, 5):
        envs.step(actions[t])
    entry = {"next observation": " at entry 1", "action": " at entry 0", "reward": ""}[field]
    with pytest.raises(ValueError, match=rf"Env 1 \(Replay\): the {field} is {value}{entry}\."):
        envs.step(actions[5])
    assert len(remembered(envs)) == 8
    paid = [envs.step(actions[t])[1] for t in range(6, 60)]
    assert np.isfinite(paid).all() and np.isfinite(remembered(envs)).all() and np.any(paid)


def test_a_bad_first_observation_names_its_key():
    space = spaces.Dict(arm=spaces.Box(-1, 1, (3,)), door=spaces.Discrete(2))
    for obs, message in [
        ({"arm": [0, 0, np.nan], "door": 0}, "observation is nan at entry 2 of 'arm'"),
        ({"arm": [0, 0, 0], "door": 2}, "outside its space at entry 0 of 'door'"),
        ({"arm": [0, 0], "door": 0}, "does not match the env's observation space"),
    ]:
        with pytest.raises(ValueError, match=message):
            IntrinsicRewardWrapper(Replay([obs], observation_space=space)).reset()


def test_a_bad_observation_from_an_automatic_reset_is_refused():
    envs = vector.IntrinsicRewardWrapper(SyncVectorEnv([lambda: Counter(1)]))
    envs.reset()
    envs.step(np.array([0]))
    envs.unwrapped.envs[0].obs[0] = np.nan
    with pytest.raises(ValueError, match="the observation is nan at entry 0"):
        envs.step(np.array([0]))
