"""The figures that compare works out, and the page that it writes."""

import io
import re

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from pytest import approx

from surprise_wrappers.experiments import report, statistics
from surprise_wrappers.experiments.job import VISITS, Job, RunStore


def results(env_id, dense=False, **arms):
    """Runs of 100 steps, from each seed's returns at steps 10, 20, ..., 100. A return above 0 is a success."""
    return {
        Job(gym.envs.registration.EnvSpec(env_id), None, "ppo", arm, seed, 100, "cpu", {}, f"{arm}{seed}"): {
            "steps": 100,
            "episodes": (episodes := list(zip(range(10, 101, 10), returns, strict=False))),
            "succeeded": [value > 0 for value in returns],
            "first_success": next((step for step, value in episodes if value > 0), None),
            "dense": dense,
            "bonus": [0.1, None, 0.3, 0.2, 0.2],
            "coverage": [1, 2, 3, 3, 3],
            "episode_bonuses": [0.1] * len(episodes),
            "noisy_entries": [],
            "noise_share": 0,
            "versions": {},
        }
        for arm, seeds in arms.items()
        for seed, returns in enumerate(seeds)
    }


def stored(out, jobs):
    np.savez(visits := io.BytesIO(), steps=np.arange(100), entries=np.random.default_rng(0).random((100, 2)))
    for job in jobs:
        RunStore(out).put(job, {VISITS: visits.getvalue()})
    return RunStore(out)


def test_the_summary_of_known_runs():
    learned = [[0] * (3 + seed) + [5] * (5 - seed) + [seed - 2, seed + 4] for seed in range(5)]
    summary = statistics.summary_table(statistics.run_table(results("A-v0", none=[[0] * 10] * 5, auto=learned)))
    assert summary.drop(columns=["env", "algo"]).to_numpy().tolist() == [
        ["none", 5, 100, 0, 0, 0, approx(15 / 16), "", 0, 0, np.inf, approx(0.2)],
        ["auto", 5, 100, 3, 1, 5, approx(15 / 16), "higher", 0.5, 5, 60, approx(0.2)],
    ]


def test_envs_whose_failures_outlast_the_last_fifth_still_count():
    runs = results("A-v0", auto=[[0, 0, 0, 0, 0, 0, 0, 0, 1, 1]])
    (result,) = runs.values()
    result["episode_envs"] = [3, 0, 1, 2, 0, 0, 1, 2, 0, 0]
    assert statistics.run_table(runs)["success_rate"].tolist() == [0.5]


def test_a_task_is_solved_once_ninety_of_a_hundred_episodes_succeed():
    result = {"episodes": [(10 * k, 0) for k in range(1, 301)], "succeeded": [False] * 150 + [True] * 150}
    assert statistics.solved_at(result) == 2400
    assert statistics.solved_at(result | {"succeeded": [True, False] * 150}) == np.inf


def test_a_dense_reward_is_not_said_to_be_found_or_missed():
    summary = statistics.summary_table(statistics.run_table(results("A-v0", dense=True, none=[range(-9, 1)])))
    assert summary[["success_rate", "seeds_with_reward", "first_reward_step"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        # With no overlap, the two-sided p is 2 / C(n + m, n): 0.1 for 3 and 3, 0.057 for 3 and 4, 0.029 for 4 and 4.
        (range(9, 12), range(3), "too few seeds"),
        (range(9, 12), range(4), "too few seeds"),
        (range(9, 12), range(5), "higher"),
        (range(4), range(9, 13), "lower"),
        ([0] * 5, [0] * 5, "no difference found"),
        (range(0, 8, 2), range(1, 9, 2), "no difference found"),
    ],
)
def test_verdicts_follow_the_exact_test(ours, theirs, expected):
    assert statistics.verdict(np.array(ours), np.array(theirs)) == expected


@pytest.mark.parametrize("seeds", [2, 3, 5, 6, 10, 25])
def test_an_interval_covers_the_median_as_often_as_it_says(seeds):
    intervals = map(statistics.interval, np.random.default_rng(0).lognormal(size=(2000, seeds)))
    low, high, coverage = np.transpose(list(intervals))
    assert np.mean((low <= 1) & (high >= 1)) == approx(
        coverage[0], abs=3 * np.sqrt(coverage[0] * (1 - coverage[0]) / 2000)
    )
    assert (coverage[0] >= 0.95) == (seeds >= 6)


def test_the_interval_is_the_narrowest_that_reaches_95_percent():
    # From the binomial's table: the 41st and the 61st of 101 values.
    assert statistics.interval(np.arange(1.0, 102)) == approx((41, 61, 0.954), abs=1e-3)


def test_the_page_tells_too_few_seeds_from_no_difference(tmp_path):
    flat = results("A-v0", none=[[0] * 10] * 4, auto=[[0] * 10] * 4, rnd=[[0] * 10] * 2)
    report.write(
        stored(tmp_path, flat), flat, runs := statistics.run_table(flat), statistics.summary_table(runs), {}, ""
    )
    page = (tmp_path / "report.html").read_text()
    for text in ("No difference was found between <b>auto</b>", "too few to tell <b>rnd</b>", "0 to 0 (50%)"):
        assert text in page


def test_curves_average_each_part():
    (result,) = results("A-v0", none=[[1, 3, 5, 7, 9]]).values()
    assert statistics.curves(result)["return"].to_dict() == {20: 2, 40: 6, 60: 9, 80: 9, 100: 9}


def test_users_text_stays_text_and_runs_without_episodes_are_reported(tmp_path):
    odd = results("-A-v0", **{"=1+$x^$ <i>": [[-1.5] * 10, []]})
    runs = statistics.run_table(odd)
    report.write(stored(tmp_path, odd), odd, runs, statistics.summary_table(runs), {}, "<script>")
    row = pd.read_csv(tmp_path / "summary.csv").iloc[0]
    assert (row["env"], row["arm"], row["final_return"]) == ("'-A-v0", "'=1+$x^$ <i>", -1.5)
    assert not re.search("<script>|<i>", (tmp_path / "report.html").read_text())
