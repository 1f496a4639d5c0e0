"""Each small task can be solved, is not solved by chance, and shows its goal."""

from copy import deepcopy

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx
from scripted import POLICIES
from surprise_envs import native_ids, task_ids
from surprise_envs.habits import RewardHabit
from surprise_envs.small.base import SmallEnv

from surprise_wrappers.experiments.suite import TASKS, select

every_task = pytest.mark.parametrize("name", POLICIES)
RANDOM_EPISODES = 100


def returns(env, policy, episodes):
    for seed in range(episodes):
        total = 0
        assert env.reset(seed=seed)[0] in env.observation_space
        for action in policy(env.unwrapped):
            obs, reward, terminated, truncated, _ = env.step(action)
            total += reward
            if terminated or truncated:
                assert obs in env.observation_space
                break
        yield total


def at_random(env):
    """What a new PPO policy does."""
    space, rng = env.action_space, np.random.default_rng(env.np_random_seed)
    return rng.integers(space.n, size=500) if hasattr(space, "n") else rng.normal(size=(500, *space.shape))


def test_every_task_of_ours_in_the_suite_has_a_script():
    ours = {task.env for task in TASKS} & set(task_ids())
    assert ours - set(native_ids()) == {f"surprise/{name}-v0" for name in POLICIES}


@every_task
def test_a_script_earns_the_return_of_a_good_policy(name):
    (task,) = select([name])
    assert np.mean(list(returns(gym.make(task.env), POLICIES[name], 20 if name == "GoalMaze" else 2))) >= (
        task.anchors[1] - 1e-9
    )


@every_task
def test_random_play_does_not(name):
    (task,) = select([name])
    scores = [task.score(total, None) for total in returns(gym.make(task.env), at_random, RANDOM_EPISODES)]
    # In the two with more to find, chance brings a coin, or a goal that lies close by.
    assert np.mean(scores) < 0.1 if name in ("Stages", "GoalMaze") else max(scores) == 0


@every_task
def test_the_picture_follows_the_state_and_changes_nothing(name):
    drawn, unseen = (gym.make(f"surprise/{name}-v0", render_mode=mode) for mode in ("rgb_array", None))
    assert isinstance(drawn.unwrapped, SmallEnv)
    for env in (drawn, unseen):
        env.reset(seed=0)
    first = drawn.render()
    for _, action in zip(range(10), POLICIES[name](deepcopy(unseen.unwrapped)), strict=False):
        assert np.array_equal(drawn.step(action)[0], unseen.step(action)[0])
        last = drawn.render()
    assert first.shape[2] == 3 and not np.array_equal(first, last)


@pytest.mark.parametrize(("name", "action"), [("SMaze", [0, np.nan]), ("SMaze", [0]), ("Lava", 4), ("Lava", 0.5)])
def test_a_bad_action_is_refused(name, action):
    (env := gym.make(f"surprise/{name}-v0").unwrapped).reset(seed=0)
    with pytest.raises(ValueError, match="ction"):
        env.step(action)


@pytest.mark.parametrize(
    ("habit", "ordinary", "deviation", "goal"),
    [
        ("alive", 1e-4, 0, 1.0001),
        ("noise", 0, 1e-3, 1),
        ("step-cost", -1.5e-3, 1e-2 * (0.05 * 0.95) ** 0.5, 0.999),
        ("action-cost", -1e-3, 0, 0.999),
        ("crumbs", 1e-4, 1e-2 * (0.01 * 0.99) ** 0.5, 1),
        ("x100", 0, 0, 100),
        ("x0.01", 0, 0, 0.01),
    ],
)
def test_a_habit_rewrites_the_reward(habit, ordinary, deviation, goal):
    env, rewards = RewardHabit(gym.make("surprise/NoisyTV-v0"), habit), []
    for seed in range(300):
        env.reset(seed=seed)
        rewards.append([env.step(2)[1] for _ in range(36)])
    before, last = np.array(rewards)[:, :-1], np.array(rewards)[:, -1]
    assert before.mean() == approx(ordinary, abs=4 * deviation / before.size**0.5 + 1e-12)
    assert before.std() == approx(deviation, rel=0.15, abs=1e-12) and last.mean() == approx(goal, rel=2e-3)
