"""What compare plans, and the figures that it works out."""

import re
import sys
from unittest import mock

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from helpers import SPEED, python, users_folder
from pytest import approx

from surprise_wrappers.cli import key_and_value, main
from surprise_wrappers.experiments import cluster, report, statistics
from surprise_wrappers.experiments.job import Job
from surprise_wrappers.experiments.plan import plan
from zoo_configs import trpo_plain
from zoo_configs.table import CALLBACK

CAR = "surprise/SparseMountainCar-v0"
USUAL = {"envs": [CAR], "algos": ["trpo"], "bonuses": ["auto"], "options": {}, "seeds": range(1)}
USUAL |= {"steps": None, "conf_file": None, "device": "auto"}


def jobs(**changes):
    return plan(**{**USUAL, **changes})


def test_arms_differ_in_the_bonus_alone():
    planned = jobs(bonuses=["none", "surprisal", "learning_progress"], options={"eta": ["1e-1"], "lag": [1, 5]})
    assert [job.arm for job in planned] == ["none", "surprisal", "learning_progress lag=1", "learning_progress lag=5"]
    for job in planned:
        assert {**job.hyperparams, "callback": None} == {**trpo_plain.hyperparams[CAR], "callback": None}
    assert planned[0].hyperparams["callback"] == []
    assert planned[3].hyperparams["callback"][0][CALLBACK].items() >= {"eta": 0.1, "lag": 5}.items()


def test_a_bonus_in_the_users_config_stays_out_of_the_baseline(tmp_path):
    other = "rl_zoo3.callbacks.RawStatisticsCallback"
    callbacks = f"[{other}, {{{CALLBACK}: {{bonus: auto, clip: 2}}}}]"
    (path := tmp_path / "own.yml").write_text(f"default: {{n_timesteps: 1e3, callback: {callbacks}}}")
    plain, curious = jobs(bonuses=["none", "learning_progress"], conf_file=str(path))
    assert (plain.hyperparams["callback"], plain.steps) == ([other], 1000)
    assert curious.hyperparams["callback"][0][CALLBACK].items() >= {"bonus": "learning_progress", "clip": 2}.items()


def test_every_change_that_can_move_a_result_is_a_new_run(tmp_path, monkeypatch):
    users_folder(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    own = {"envs": ["corridor:Corridor-v0"], "conf_file": str(tmp_path / "own.py")}
    (tmp_path / "own.py").write_text("hyperparams = {'default': {'n_timesteps': 9, 'learning_rate': lambda _: 1}}")
    changes = [{}, {"steps": 7}, {"algos": ["ppo"]}, {"seeds": range(1, 2)}, {"options": {"clip": [4]}}, own]
    names = [jobs(**change)[0].name for change in changes]
    assert names == [jobs(**change)[0].name for change in changes]
    for name, edit in [("own.py", ("_: 1", "_: 2")), ("corridor.py", ("== 7", "== 6"))]:
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(*edit))
        names.append(jobs(**own)[0].name)
    assert len(set(names)) == 8


def test_a_mix_on_the_command_line_and_an_edit_to_the_users_bonus(tmp_path, monkeypatch):
    (tmp_path / "speed.py").write_text(SPEED)
    monkeypatch.syspath_prepend(tmp_path)
    with mock.patch("surprise_wrappers.experiments.compare") as compare:
        main(["compare", "--env", CAR, "--out", "out", "--bonus", "speed:Speed", "{surprisal: 1, speed:Speed: 0.5}"])
    before = jobs(bonuses=compare.call_args.kwargs["bonus"])
    assert before[1].hyperparams["callback"][0][CALLBACK]["bonus"] == {"surprisal": 1, "speed:Speed": 0.5}
    (tmp_path / "speed.py").write_text(SPEED.replace("sum", "max"))
    assert not {job.name for job in before} & {job.name for job in jobs(bonuses=compare.call_args.kwargs["bonus"])}


@pytest.mark.parametrize(("gpus", "visible", "device"), [(0, "", "cpu"), (0.5, None, "auto")])
def test_a_run_on_a_cluster_gets_a_gpu_only_if_it_asks(gpus, visible, device, monkeypatch):
    ray = mock.Mock(__spec__=True, nodes=lambda: [{"Alive": True, "Resources": {"GPU": 1}}])
    ray.wait = lambda pending: (pending[:1], [])
    monkeypatch.setitem(sys.modules, "ray", ray)
    ((job, _),) = cluster.RayRunner("head:6379", gpus, planned := jobs()).run(planned, False, None)
    assert ray.init.call_args.kwargs["runtime_env"]["env_vars"].get("CUDA_VISIBLE_DEVICES") == visible
    assert job is planned[0] and ray.remote()(None).remote.call_args.args[0].device == device
    with pytest.raises(ValueError, match="Add --gpus-per-run"):
        cluster.RayRunner("head:6379", 0, jobs(device="cuda"))


def test_an_edit_to_an_env_in_the_calling_script_is_a_new_run(tmp_path):
    users_folder(tmp_path)
    script = (tmp_path / "corridor.py").read_text().replace('"corridor:Corridor"', "Corridor")
    script += "from surprise_wrappers.experiments.plan import plan\n"
    script += "print(plan(['Corridor-v0'], ['ppo'], ['none'], {}, range(1), 9, None, 'cpu')[0].name)\n"
    names = []
    for edit in [("", ""), ("range(1)", "range(2)"), ("== 7", "== 6")]:
        (tmp_path / "script.py").write_text(script.replace(*edit))
        names.append(python("script.py", cwd=tmp_path).stdout)
    assert names[0] == names[1] != names[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--env CartPol-v1", "Did you mean: `CartPole`"),
        ("--env no_such_module:Maze-v0", "Cannot find the env"),
        ("--env Blackjack-v1", "env_wrapper converts them"),
        ("--env minigrid:MiniGrid-Empty-5x5-v0", "env_wrapper converts them"),
        ("--algo trpoo", "Did you mean 'trpo'"),
        ("--bonus none suprisal", "Did you mean 'surprisal'"),
        ("--bonus {surprisal:1}", "put a space"),
        ("--bonus {surprisal", "Cannot read --bonus"),
        ("--bonus no_such_module:Bonus", "Cannot load the bonus"),
        ("--option bach_size 3", "Did you mean 'batch_size'"),
        ("--option eta=3", "a name and then values"),
        ("--option net_arch [64,", "Cannot read the values"),
        ("--option lag 3", "lag has no effect"),
        ("--eta -1", "eta=-1"),
        ("--seeds 0", "at least one"),
        ("--seeds 1e9", "more than 10,000 runs"),
        ("--steps 0", "steps must be positive"),
        ("--workers 0", "at least 1"),
        ("--conf-file missing.yml", "Cannot read the zoo config"),
        ("--gpus-per-run 0.5", "applies to a Ray cluster"),
        ("--ray 127.0.0.1:6379", r'pip install "\.\[ray\]"'),
    ],
)
def test_mistakes_are_caught_at_once(arguments, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert main(["compare", "--env", "CartPole-v1", "--out", str(tmp_path), *arguments.split()]) == 2
    assert re.search(message, capsys.readouterr().err)
    assert not list(tmp_path.iterdir())


def results(env_id, **arms):
    """Runs of 100 steps, from each seed's returns at steps 10, 20, ..., 100."""
    return {
        Job(gym.envs.registration.EnvSpec(env_id), None, "ppo", arm, seed, 100, "cpu", {}, f"{arm}{seed}"): {
            "steps": 100,
            "episodes": list(zip(range(10, 101, 10), returns, strict=False)),
            "bonus": [0.1, None, 0.3, 0.2, 0.2],
            "versions": {},
        }
        for arm, seeds in arms.items()
        for seed, returns in enumerate(seeds)
    }


def test_the_summary_of_known_runs():
    learned = [[0] * (3 + seed) + [5] * (5 - seed) + [seed, seed + 2] for seed in range(5)]
    summary = statistics.summary_table(statistics.run_table(results("A-v0", none=[[0] * 10] * 5, auto=learned)))
    assert summary.drop(columns=["env", "algo"]).to_numpy().tolist() == [
        ["none", 5, 100, 0, 0, 0, "", 0, np.inf, approx(0.2)],
        ["auto", 5, 100, 3, 1, 5, "higher", 5, 60, approx(0.2)],
    ]


@pytest.mark.parametrize(
    ("returns", "first"),
    [
        ([-200] * 7 + [-150] * 3, 80),
        ([-200] * 10, np.inf),
        (np.linspace(-9, -1, 10), np.nan),
        (range(9, 19), np.nan),
        ([], np.nan),
    ],
)
def test_first_reward_with_step_costs_or_dense_reward(returns, first):
    runs = statistics.run_table(results("A-v0", none=[returns]))
    assert runs["first_reward_step"][0] == approx(first, nan_ok=True)


def test_verdicts_follow_the_exact_test():
    # With no overlap, the two-sided p is 2 / C(2n, n): 0.1 for three seeds an arm, and 0.029 for four.
    assert statistics.verdict(np.arange(3) + 9, np.arange(3)) == statistics.UNCLEAR
    assert statistics.verdict(np.arange(4), np.arange(4) + 9) == "lower"
    assert statistics.verdict(np.zeros(5), np.zeros(5)) == statistics.UNCLEAR
    assert statistics.verdict(np.array([0, 2, 4, 6, 8]), np.array([1, 3, 5, 7, 9])) == statistics.UNCLEAR


def test_the_interval_matches_the_order_statistics():
    # The median of 101 lies between the 41st and the 61st value with a probability of 95%.
    assert statistics.interval(np.arange(1.0, 102)) == approx((41, 61), abs=1)


def test_curves_average_each_part():
    (result,) = results("A-v0", none=[[1, 3, 5, 7, 9]]).values()
    assert statistics.curves(result)["return"].to_dict() == {20: 2, 40: 6, 60: 9, 80: 9, 100: 9}


def test_users_text_stays_text_and_runs_without_episodes_are_reported(tmp_path):
    odd = results("-A-v0", **{"=1+$x^$ <i>": [[-1.5] * 10, []]})
    runs = statistics.run_table(odd)
    report.write(tmp_path, odd, runs, statistics.summary_table(runs), {}, "<script>")
    row = pd.read_csv(tmp_path / "summary.csv").iloc[0]
    assert (row["env"], row["arm"], row["final_return"]) == ("'-A-v0", "'=1+$x^$ <i>", -1.5)
    assert not re.search("<script>|<i>", (tmp_path / "report.html").read_text())


def test_hyperparams_replace_keys_in_every_arm_and_give_new_runs():
    typed = ["gamma:0.9", "normalize:False", "policy:MlpPolicy", "policy_kwargs:{'net_arch': [4]}"]
    overrides = dict(map(key_and_value, typed))
    assert overrides == {"gamma": 0.9, "normalize": False, "policy": "MlpPolicy", "policy_kwargs": {"net_arch": [4]}}
    changed, usual = jobs(overrides=overrides), jobs()
    assert [job.hyperparams for job in changed] == [job.hyperparams | overrides for job in usual]
    assert not {job.name for job in changed} & {job.name for job in usual}
