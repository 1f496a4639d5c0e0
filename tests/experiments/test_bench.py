"""The suite's table, its statistics, and the command."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from forked import python_m
from helpers import SPEED
from pytest import approx
from scipy import stats

from surprise_wrappers.experiments import bench, scoreboard, scores, suite
from surprise_wrappers.experiments.plan import plan
from surprise_wrappers.experiments.train import train

BRIEF = {"n_timesteps": 2000, "n_envs": 2, "n_steps": 500, "n_epochs": 1}


def names(*words):
    return [task.name for task in suite.select(words)]


def job_for(name, agent="table", habit=None, **changes):
    (task,) = suite.select([name])
    return plan(
        [task.env], ["ppo"], ["none"], {}, range(1), None, suite.agent_entry(task, agent, habit), "cpu", changes
    )[0]


def test_tasks_are_chosen_by_name_family_or_group():
    assert (len(names("small")), len(names("suite")), len(names("set-aside"))) == (12, 36, 8)
    assert names("hanoi", "surprise/Hanoi-v0", "Sequences") == ["DeepSea-v0", "Hanoi-v0", "Lock-v0"]
    assert len({task.family for task in suite.select(["set-aside"])}) >= 6
    with pytest.raises(ValueError, match="--list"):
        names("hanoy")


def test_one_entry_serves_every_task_but_for_discount_policy_and_view():
    entries = [job_for(task.name).hyperparams for task in suite.TASKS]
    varied = {key for entry in entries for key in entry.keys() | entries[0] if entry.get(key) != entries[0].get(key)}
    assert varied == {"gamma", "policy", "normalize", "n_timesteps", "env_wrapper", "vec_env_wrapper"}
    assert [job_for(name).hyperparams["policy"] for name in ("PixelMaze", "MiniGrid-DoorKey-8x8")] == [
        "CnnPolicy",
        "MlpPolicy",
    ]
    assert job_for("Puck", "stock").hyperparams == {"policy": "MlpPolicy", "n_timesteps": 300_000, "callback": []}
    assert job_for("Puck", "wide").hyperparams["n_envs"] == 256


def test_a_habit_is_not_in_the_return_that_is_scored():
    job = job_for("Hanoi", habit="step-cost", **BRIEF)
    assert "step-cost" in str(job.hyperparams["env_wrapper"])
    assert [total for _, total in json.loads(train(job)["result.json"])["episodes"]] == [0] * 10


def test_a_score_runs_between_the_anchors():
    car, taxi = suite.select(["MountainCar", "Taxi"])
    assert [car.score(total, 1) for total in (-250, -200, -155, -110, -90)] == [0, 0, 0.5, 1, 1]
    assert taxi.score(-30, 0.7) == 0.7 and np.isnan(car.score(np.nan, np.nan))


def test_the_measures_and_the_means_interval_against_closed_forms():
    table = np.random.default_rng(0).uniform(size=(8, 3))
    assert scores.estimate(table, "iqm")[0] == approx(np.sort(table, None)[6:18].mean())
    errors = table.var(1, ddof=1) / 3 / 8**2
    reach = stats.t.ppf(0.975, errors.sum() ** 2 / (errors**2 / 2).sum()) * errors.sum() ** 0.5
    assert scores.estimate(table, "mean") == approx(table.mean() + reach * np.array([0, -1, 1]), abs=0.006)


@pytest.mark.parametrize("seeds", [2, 3])
@pytest.mark.parametrize("measure", scores.MEASURES)
def test_intervals_cover_the_truth(measure, seeds, monkeypatch):
    """Each of twelve tasks is solved by a share of the seeds, and a solution scores from 0.7 to 1."""
    monkeypatch.setattr(scores, "RESAMPLES", 200)
    rng, chances = np.random.default_rng(0), np.linspace(0, 1, 12)[:, None]

    def draw(seeds):
        return (rng.random((12, seeds)) < chances) * rng.uniform(0.7, 1, (12, seeds))

    truth = scores.MEASURES[measure](draw(100_000).ravel())
    intervals = np.array([scores.estimate(draw(seeds), measure)[1:] for _ in range(300)])
    covered = np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1]))
    assert covered >= 0.89 and (covered <= 0.99 or seeds == 2)  # with two, it errs on the wide side


def test_a_task_that_lacks_a_run_is_in_no_average(tmp_path):
    figures = {("A", "none"): [0, 0.2], ("A", "=<b>"): [1, 0.6], ("B", "none"): [1, 1], ("B", "=<b>"): [0, np.nan]}
    runs = pd.DataFrame(
        {"group": "suite", "family": "f", "task": task, "arm": arm, "seed": seed, "score": score}
        for (task, arm), each in figures.items()
        for seed, score in enumerate(each)
    )
    summary = scores.summary_table(runs)
    assert summary[["arm", "tasks", "mean"]].values.tolist() == [["none", 1, 0.1], ["=<b>", 1, 0.8]]
    scoreboard.write(tmp_path, runs, summary, [], {}, "")
    page = (tmp_path / "report.html").read_text()
    assert "late in training: B." in page and "<b>" not in page and "'=<b>" in (tmp_path / "runs.csv").read_text()


def test_a_task_without_its_extra_is_listed_as_skipped(tmp_path, monkeypatch, capsys):
    lock, taxi, hanoi = (suite.select([name])[0] for name in ("Lock", "Taxi", "Hanoi"))
    monkeypatch.setattr(suite, "TASKS", (lock, taxi, replace(hanoi, needs="no_such_module")))
    result = bench("none", out=tmp_path, seeds=1, hyperparams=BRIEF, workers=1)
    assert (result.skipped, result.summary["tasks"].tolist()) == (["Hanoi-v0"], [2])
    for text in (capsys.readouterr().out.replace("\n", ""), (tmp_path / "report.html").read_text()):
        assert "for want of an extra: Hanoi-v0." in text
    with pytest.raises(ValueError, match=r"no task to run.*\[suite\]"):
        bench("none", "Hanoi", out=tmp_path)


def test_the_command_scores_a_users_bonus_and_resumes(tmp_path):
    (tmp_path / "mine.py").write_text(SPEED)
    arguments = ["bench", "--quick", "--tasks", "CartPole", "--bonus", "none", "mine:Speed", "--workers", 1]
    arguments += ["--hyperparams", *(f"{key}:{value}" for key, value in BRIEF.items())]
    python_m("surprise_wrappers", *arguments, cwd=tmp_path)
    runs, out = pd.read_csv(tmp_path / "runs/bench/runs.csv"), tmp_path / "runs/bench"
    assert runs[["arm", "seed"]].values.tolist() == [["none", 0], ["mine:Speed", 0], ["none", 1], ["mine:Speed", 1]]
    assert runs["score"].tolist() == approx(((runs["final_return"] - 20) / 480).clip(0).tolist())
    assert (
        "mine:Speed" in (out / "report.html").read_text()
        and "Where the agents went" in (out / "tasks/report.html").read_text()
    )
    assert "4 of 4 runs are already finished" in python_m("surprise_wrappers", *arguments, cwd=tmp_path).stdout
    assert "MiniGrid-KeyCorridorS3R3-v0" in python_m("surprise_wrappers", "bench", "--list", cwd=tmp_path).stdout


def test_a_task_whose_actions_the_agent_cannot_take_is_listed_as_skipped(tmp_path):
    with pytest.raises(ValueError, match="cannot take their actions: Lock-v0"):
        bench("auto", "Lock", agent="sac", out=tmp_path)
    assert [task.name for task in suite.select(["Lock", "SMaze"]) if task.suits("dqn")] == ["Lock-v0"]
