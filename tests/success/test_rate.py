"""What counts as a success, on rewards as people write them."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import QUICK, Counter, box, play
from pytest import approx
from stable_baselines3.common.vec_env import DummyVecEnv

from surprise_wrappers import IntrinsicReward, IntrinsicRewardWrapper, VecIntrinsicRewardWrapper, vector

ENVS, LENGTH = 10, 100


def run(pay, steps=2000, envs=ENVS, length=LENGTH, reward=None, **options):
    """``pay(t, rng)`` gives the rewards for each env's step number, and maybe which envs terminate."""
    options = {**QUICK, "train_freq": 100 * envs, "bonus": "auto", "eta": 1, **options}
    reward = reward or IntrinsicReward(box(1), box(1), envs, **options)
    rng, t, obs = np.random.default_rng(0), np.zeros(envs, int), np.zeros((envs, 1))
    for _ in range(steps):
        paid = pay(t := t + 1, rng)
        rewards, terminated = paid if isinstance(paid, tuple) else (paid, t < 0)
        reward.step(obs, obs, obs, np.broadcast_to(rewards, envs), terminated, t == length)
        t = t * ~terminated * (t != length)
    return reward


def chance(rng, p):
    return rng.random(ENVS) < p


HABITS = {
    "nothing": lambda t, rng: 0.0,
    "tiny alive bonus": lambda t, rng: 1e-4,
    "large alive bonus": lambda t, rng: 5.0,
    "faint noise": lambda t, rng: rng.normal(0, 1e-4, ENVS),
    "noise": lambda t, rng: rng.normal(0, 0.1, ENVS),
    "action cost": lambda t, rng: -0.1 * rng.normal(size=ENVS).clip(-1, 1) ** 2,
    "a cost for all actions but one": lambda t, rng: -1.0 * chance(rng, 0.9),
    "step cost with bumps": lambda t, rng: -0.001 - 0.01 * chance(rng, 0.05),
    "step cost": lambda t, rng: -1.0,
    "crumbs": lambda t, rng: 0.01 * chance(rng, 0.05),
    "a decoy": lambda t, rng: 0.1 * (t == 5),
}
UNSOLVED = HABITS | {
    "loud noise": lambda t, rng: rng.normal(0, 30, ENVS),
    "pit": lambda t, rng: (-0.01 - (fell := chance(rng, 0.05)), fell),
    "pit under a step cost": lambda t, rng: (-1 - 9.0 * (fell := chance(rng, 0.05)), fell),
    "death under an alive bonus": lambda t, rng: (1.0, chance(rng, 0.05)),
    "death with no reward": lambda t, rng: (0.0, chance(rng, 0.05)),
    "a time limit that terminates": lambda t, rng: (-1.0, t == 60),
    "a distance that shrinks to a wall": lambda t, rng: -np.maximum(10 - t / 5, 4.0),
}


@pytest.mark.parametrize("habit", UNSOLVED)
def test_the_bonus_stays_on_an_unsolved_task(habit):
    figures = run(UNSOLVED[habit], 1000).figures()
    assert figures["success_rate"] <= 0.02 and figures["eta"] > 0.9


@pytest.mark.parametrize("habit", HABITS)
def test_a_goal_counts_beside_any_habit(habit):
    figures = run(lambda t, rng: HABITS[habit](t, rng) + 2.0 * (t == 50), 1000).figures()
    assert figures["success_rate"] == approx(1 - 0.5**10) and figures["fade"] == approx(0.5**8)


def test_an_early_end_to_a_steady_cost_is_a_success():
    reward = run(lambda t, rng: -1.0, 100)
    assert run(lambda t, rng: (-1.0, t == 70), 700, reward=reward).figures()["success_rate"] == approx(1 - 0.5**10)


@pytest.mark.parametrize(("pay", "first_risk", "rate"), [(1.0, 0.1, 1 - 0.5**10), (0.01, 0.1, 0), (1.0, 0.005, 0)])
def test_survival_is_a_success_where_it_pays_well_and_takes_skill(pay, first_risk, rate):
    reward = run(lambda t, rng: (pay, chance(rng, first_risk)), 300)
    reward.reset()
    assert run(lambda t, rng: pay, 1000, reward=reward).figures()["success_rate"] == approx(rate, abs=1e-3)


def test_a_goal_stays_one_when_most_steps_reach_it():
    reward = run(lambda t, rng: 0.0, 100)
    figures = run(lambda t, rng: 1.0 * (t > 3), reward=reward).figures()
    assert figures["success_rate"] > 0.99 and figures["eta"] == 0


def test_a_small_goal_stops_counting_once_a_larger_one_is_known():
    reward = run(lambda t, rng: 100.0 * (t == 50), 100)
    assert run(lambda t, rng: 1.0 * (t == 50), 1000, reward=reward).figures()["success_rate"] < 0.01


@pytest.mark.parametrize("before", [0.0, -1.0])
@pytest.mark.parametrize("after", [0.0, -1.0, 1.0])
def test_the_bonus_comes_back_on_a_harder_level_whatever_its_steps_pay(before, after):
    reward = run(lambda t, rng: before + 2.0 * (t == 50))
    assert reward.figures()["eta"] == 0
    assert run(lambda t, rng: after, 600, reward=reward).figures()["fade"] > 0.9


def test_one_lucky_reward_in_an_endless_episode_is_not_mastery():
    lucky = run(lambda t, rng: 1.0 * (t == 500), 6000, envs=1, length=10**9, train_freq=1000).figures()
    assert lucky["success_rate"] == approx((1 - 0.5**0.1) * 0.5**0.5) and lucky["eta"] > 0.9
    often = run(lambda t, rng: 1.0 * (t % 500 == 0), 6000, envs=1, length=10**9, train_freq=1000).figures()
    assert often["success_rate"] == approx(1 - 0.5**0.6)


def test_a_few_quick_successes_among_many_envs_are_not_mastery():
    quick = np.arange(1000) < 10
    figures = run(lambda t, rng: (1.0 * (won := quick & (t == 4)), won), 32, envs=1000, train_freq=None).figures()
    assert figures["success_rate"] == approx(0.01)


class Telling(Counter):
    """Its second step of three pays ``reward``, and its last has ``info``."""

    def __init__(self, reward, info):
        super().__init__()
        self.reward, self.info = reward, info

    def step(self, action):
        obs, _, done, truncated, _ = super().step(action)
        return obs, self.reward * (obs[1] == 2), done, truncated, dict(self.info) if done else {}


@pytest.mark.parametrize("kind", ["single", "vec", "NextStep", "SameStep"])
@pytest.mark.parametrize(
    ("reward", "info", "success", "rate"),
    [
        (1, {}, None, 1),
        (1, {"is_success": False}, None, 0),
        (0, {"is_success": np.float32(1)}, None, 1),
        (0, {"success": True}, None, 1),
        (0, {"won": True, "success": False}, "won", 1),
        (1, {"won": False}, "won", 0),
        (0.01, {}, lambda reward, terminated, info: reward > 0, 1),
        (1, {"level": 2}, lambda reward, terminated, info: terminated and info["level"] == 2, 1),
        (1, {"level": 1}, lambda reward, terminated, info: info.get("level") == 2, 0),
    ],
)
def test_the_env_or_the_user_can_say(kind, reward, info, success, rate):
    makers, options = [lambda: Telling(reward, info)] * 2, {**QUICK, "success": success}
    if kind == "single":
        play(env := IntrinsicRewardWrapper(makers[0](), **options), 400)
    else:
        if kind == "vec":
            env = VecIntrinsicRewardWrapper(DummyVecEnv(makers), **options)
        else:
            env = vector.IntrinsicRewardWrapper(gym.vector.SyncVectorEnv(makers, autoreset_mode=kind), **options)
        env.reset()
        for _ in range(250):
            env.step(np.zeros(2, int))
    assert env.intrinsic_reward.figures()["success_rate"] == approx(rate, abs=0.01)


def test_a_time_limit_outside_the_wrapper_ends_episodes_too():
    env = IntrinsicRewardWrapper(Telling(1, {}), **QUICK)
    env.unwrapped.length = 10**9
    play(gym.wrappers.TimeLimit(env, 5), 400)
    assert env.intrinsic_reward.figures()["success_rate"] > 0.99


def test_a_key_that_never_turns_up_is_reported():
    with pytest.warns(UserWarning, match="No info has held success='is_sucess'"):
        play(IntrinsicRewardWrapper(Telling(1, {"is_success": True}), **QUICK, success="is_sucess"), 400)
