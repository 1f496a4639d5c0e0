"""The commands, run as a user runs them."""

import io
import os
import signal
from importlib.metadata import version

import imageio.v3 as imageio
import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from forked import python_m, start
from helpers import SPEED, python, users_folder, wait_for
from stable_baselines3.common.monitor import load_results
from stable_baselines3.common.save_util import load_from_zip_file
from surprise_envs import task_ids

CAR = "surprise/SparseMountainCar-v0"


def command(folder, *arguments, check=True):
    return python_m("surprise_wrappers", *arguments, cwd=folder, check=check)


def finished(out):
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("runs/*/result.json")}


def test_a_run_equals_the_zoos_own_command_and_both_can_be_filmed(tmp_path):
    command(tmp_path, *f"compare --env {CAR} --algo trpo --bonus surprisal --seeds 1 --steps 1.5e4 --out out".split())
    shared = f"--algo trpo --env {CAR} --gym-packages surprise_envs".split()
    zoo = "--conf-file zoo_configs.trpo_surprisal -n 15000 --seed 0"
    python_m("rl_zoo3.train", *shared, *zoo.split(), cwd=tmp_path)
    (ours,), (theirs,) = tmp_path.glob("out/runs/*"), tmp_path.glob("logs/trpo/*")
    weights = [load_from_zip_file(next(run.rglob("surprise*.zip")))[1]["policy"] for run in (ours, theirs)]
    assert all(torch.equal(weights[0][name], weights[1][name]) for name in weights[0])
    assert len(pd.read_json(io.StringIO((ours / "result.json").read_text()), typ="series")["episodes"]) == len(
        load_results(theirs)
    )

    command(tmp_path, "video", ours, "--steps", 20)
    command(tmp_path, "video", theirs, "--steps", 20, "--out", "film.mp4")
    for path in (ours / "video.gif", tmp_path / "film.mp4"):
        frames = imageio.imread(path)
        assert len(frames) > 10 and not np.array_equal(frames[0], frames[-1])
    assert "Episode Reward" in python_m("rl_zoo3.enjoy", *shared, "-f", ours, "--no-render", cwd=tmp_path).stdout
    assert "not one finished run" in command(tmp_path, "video", "out", check=False).stderr


def test_failures_are_reported_and_only_missing_runs_are_trained(tmp_path, monkeypatch):
    arguments, out = [*users_folder(tmp_path), "--seeds", 3, "--workers", 1, "--out", "out"], tmp_path / "out"
    with monkeypatch.context() as patch:
        patch.setenv("CORRIDOR_SEED_1", "raise")
        patch.setenv("CORRIDOR_SEED_2", "crash")
        result = command(tmp_path, *arguments, "--bonus", "auto", check=False)
    assert (result.returncode, result.stdout.count("Failed:"), len(first := finished(out))) == (1, 2, 1)
    assert "the &lt;b&gt;floor&lt;/b&gt; gave [/way]" in (out / "report.html").read_text()

    assert "1 of 6 runs are already finished" in command(tmp_path, *arguments).stdout
    assert first.items() < (second := finished(out)).items()
    summary = pd.read_csv(out / "summary.csv")
    assert summary[["arm", "seeds", "steps"]].to_numpy().tolist() == [["none", 3, 512], ["auto", 3, 512]]
    assert summary["mean_abs_bonus"][0] == 0 < summary["mean_abs_bonus"][1]
    page = (out / "report.html").read_text()
    for text in ("too few to tell <b>auto</b> from <b>none</b>", "--seeds 3 --workers 1", f"torch {version('torch')}"):
        assert text in page
    assert imageio.imread(out / "Corridor-v0_ppo.png").std() > 0

    # The default eta is the arm that has run already.
    assert "6 of 9 runs are already finished" in command(tmp_path, *arguments, "--eta", 0.03, 0).stdout
    assert second.items() < finished(out).items()
    runs = pd.read_csv(out / "runs.csv").set_index(["arm", "seed"])["final_return"]
    assert runs["auto eta=0.0"].tolist() == runs["none"].tolist()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_comparison_carries_on(stop, tmp_path, monkeypatch):
    arguments = [*users_folder(tmp_path), "--bonus", "auto", "--seeds", "2", "--workers", "1", "--out", "out"]
    with monkeypatch.context() as patch:
        patch.setenv("CORRIDOR_SEED_1", "under_way")
        process = start("surprise_wrappers", *arguments, cwd=tmp_path)
    wait_for(lambda: (tmp_path / "under_way").exists() or not process.is_alive())
    assert process.is_alive()
    workers = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    process.join(60)
    assert workers and process.exitcode == (-stop if stop == signal.SIGKILL else 128 + stop)
    wait_for(lambda: all(not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE for worker in workers))
    assert len(before := finished(tmp_path / "out")) == 1
    if stop == signal.SIGKILL:  # which leaves the most behind
        command(tmp_path, *arguments)
        assert before.items() < finished(tmp_path / "out").items()


def test_an_agent_that_does_not_suit_the_env_stops_everything_before_training(tmp_path):
    arguments = "--env CartPole-v1 --algo ppo sac --steps 100 --workers 1 --out out"
    result = command(tmp_path, "compare", *arguments.split(), check=False)
    assert result.returncode == 2 and "sac with bonus" in result.stderr and "only supports" in result.stderr
    assert not finished(tmp_path / "out")


def test_the_python_function_adapts_to_the_space_and_needs_no_main_guard(tmp_path):
    script = """
from surprise_wrappers.experiments import compare
import gymnasium as gym
envs = [lambda: gym.make("FrozenLake-v1"), "gymnasium_robotics:PointMaze_UMaze-v3"]
quick = {"workers": 1, "hyperparams": {"n_steps": 32}}
mix = {"learning_progress": 1, "speed:Speed": 2}
result = compare(envs, "ppo", mix, seeds=1, steps=100, options={"eta": 0.1}, out="out", **quick)
assert list(result.runs["arm"]) == ["learning_progress*1+speed:Speed*2"] * 2 and not result.failures
"""
    (tmp_path / "script.py").write_text(script)
    (tmp_path / "speed.py").write_text(SPEED)
    python("script.py", cwd=tmp_path)
    assert "options={&#39;eta&#39;: 0.1}" in (tmp_path / "out/report.html").read_text()


def test_envs_lists_every_task(tmp_path):
    lines = command(tmp_path, "envs").stdout.splitlines()
    assert lines[::2] == task_ids() and all(line.endswith(".") for line in lines[1::2])


def test_help_loads_no_heavy_library():
    imported = python("-X", "importtime", "-m", "surprise_wrappers", "compare", "--help").stderr
    assert "gymnasium" in imported and not any(name in imported for name in ("torch", "pandas", "numba", "scipy"))
