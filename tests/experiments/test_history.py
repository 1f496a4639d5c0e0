"""compare's judgement of success, on episodes whose outcome is known."""

import numpy as np
import pytest

from surprise_wrappers.experiments.history import Successes

LENGTH, EPISODES = 50, 240
WON, FELL = (130, 131, 200), range(3, EPISODES, 7)


def judged(ordinary, goal, fall=None, key=None, **options):
    """The second of two envs wins in the episodes ``WON``, and may fall in those of ``FELL``. The first lags behind."""
    rng, successes, first, steps = np.random.default_rng(0), Successes(2, **options), None, 0
    for episode in range(EPISODES):
        won, fell = episode in WON, fall is not None and episode in FELL and episode not in WON
        for t in range(1, 1 + (length := 20 if won or fell else LENGTH)):
            steps, last = steps + 1, t == length
            reward = goal if last and won else fall if last and fell else ordinary(rng)
            infos = [{"TimeLimit.truncated": True}, {"TimeLimit.truncated": not (won or fell)}]
            infos[1] |= {key: last and won} if key else {}
            dones = np.array([steps % LENGTH == 0, last])
            successes.add(np.array([ordinary(rng), reward]), dones, infos, [1] * last)
        first = first or (2 * steps if won else None)
    successes.judge()
    return successes, first


@pytest.mark.parametrize(
    "task",
    [
        {"ordinary": lambda rng: 0.0, "goal": 1},
        {"ordinary": lambda rng: -1.0, "goal": -1},
        {"ordinary": lambda rng: -1.0, "goal": 10, "fall": -10},  # a fall has a better return than a time-out
        {"ordinary": lambda rng: 1e-4, "goal": 1, "fall": 0},
        {"ordinary": lambda rng: rng.normal(0, 0.01), "goal": 1},
        {"ordinary": lambda rng: rng.normal(0, 3), "goal": 0, "key": "is_success"},
        {"ordinary": lambda rng: 0.0, "goal": 0.01, "key": "home", "success": "home"},
    ],
)
def test_only_the_episodes_that_were_won_count(task):
    successes, first = judged(**task)
    assert tuple(np.flatnonzero(successes.episodes)) == WON and len(successes.episodes) == EPISODES
    assert successes.first_step == first and not successes.dense


def test_a_reward_that_varies_widely_on_every_step_is_dense():
    assert judged(lambda rng: rng.uniform(-16, 0), -3)[0].dense


def test_a_reward_that_most_steps_earn_is_dense_and_an_alive_bonus_is_not():
    assert judged(lambda rng: float(rng.random() < 0.7), 1)[0].dense
    assert not judged(lambda rng: 1.0, 1, fall=-10)[0].dense
