"""What compare plans."""

import json
import re
import sys
from functools import partial
from unittest import mock

import gymnasium as gym
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from helpers import SPEED, users_folder

from surprise_wrappers.cli import key_and_value, main
from surprise_wrappers.experiments import cluster
from surprise_wrappers.experiments.job import RESULT
from surprise_wrappers.experiments.plan import plan
from surprise_wrappers.experiments.train import train
from zoo_configs import trpo_plain
from zoo_configs.table import CALLBACK

CAR = "surprise/SparseMountainCar-v0"
USUAL = {"envs": [CAR], "algos": ["trpo"], "bonuses": ["auto"], "options": {}, "seeds": range(1)}
USUAL |= {"steps": None, "config": None, "device": "auto"}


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
    plain, curious = jobs(bonuses=["none", "learning_progress"], config=str(path))
    assert (plain.hyperparams["callback"], plain.steps) == ([other], 1000)
    assert curious.hyperparams["callback"][0][CALLBACK].items() >= {"bonus": "learning_progress", "clip": 2}.items()


def test_every_change_that_can_move_a_result_is_a_new_run(tmp_path, monkeypatch):
    users_folder(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    own = {"envs": ["corridor:Corridor-v0"], "config": str(tmp_path / "own.py")}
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
    with pytest.raises(ValueError, match="no node has more than 1"):
        cluster.RayRunner("head:6379", 2, planned)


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
        ("--env-kwargs colour:red", "Cannot make CartPole-v1"),
        ("--bonus none rnd --option without fade", "without has no effect"),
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


def test_hyperparams_replace_keys_in_every_arm_and_give_new_runs():
    typed = ["gamma:0.9", "normalize:False", "policy:MlpPolicy", "policy_kwargs:{'net_arch': [4]}"]
    overrides = dict(map(key_and_value, typed))
    assert overrides == {"gamma": 0.9, "normalize": False, "policy": "MlpPolicy", "policy_kwargs": {"net_arch": [4]}}
    changed, usual = jobs(overrides=overrides), jobs()
    assert [job.hyperparams for job in changed] == [job.hyperparams | overrides for job in usual]
    assert not {job.name for job in changed} & {job.name for job in usual}


def test_an_option_goes_to_the_bonuses_that_it_fits():
    planned = jobs(bonuses=["none", "auto", "rnd"], options={"without": ["fade", "novelty"], "networks": ["separate"]})
    assert [job.arm for job in planned] == ["none", "auto without=['fade']", "auto without=['novelty']", "rnd"]
    assert planned[1].hyperparams["callback"][0][CALLBACK]["networks"] == "separate"
    assert planned[3].name == jobs(bonuses=["rnd"])[0].name


def test_every_arm_is_judged_by_the_same_success():
    told, untold = (jobs(bonuses=["none", "auto"], options=options) for options in ({"success": ["home"]}, {}))
    assert [job.success for job in told] == ["home", "home"] and told[0].name != untold[0].name


def test_env_kwargs_join_those_of_the_config_and_reach_the_env(tmp_path):
    (path := tmp_path / "own.yml").write_text("default: {policy: MlpPolicy, n_steps: 64, env_kwargs: {desc: [SG]}}")
    with mock.patch("surprise_wrappers.experiments.compare") as compare:
        main(["compare", "--env", "FrozenLake-v1", "--out", "out", "--env-kwargs", "max_episode_steps:1"])
    own = {"envs": ["FrozenLake-v1"], "algos": ["ppo"], "bonuses": ["none"], "steps": 64, "config": str(path)}
    (job,) = jobs(**own, env_kwargs=compare.call_args.kwargs["env_kwargs"])
    result = json.loads(train(job)[RESULT])
    assert len(result["episodes"]) == 64 and any(result["succeeded"]) and job.name != jobs(**own)[0].name


def test_factories_are_named_and_told_apart(tmp_path):
    lakes = [lambda size=size: gym.make("FrozenLake-v1", desc=["S" + "F" * size + "G"]) for size in (1, 2)]
    planned = jobs(envs=[*lakes, partial(FrozenLakeEnv, desc=["SG"])])
    assert [job.spec.id for job in planned] == ["lambda_1", "lambda_2", "FrozenLakeEnv"]
    assert len({jobs(envs=[lake])[0].name for lake in lakes}) == 2
    assert jobs(envs=lakes[:1], config="zoo_configs.trpo_auto") and "lambda" not in gym.registry
    with pytest.raises(ValueError, match="a function that makes one"):
        jobs(envs=[lakes[0]()])


@pytest.mark.parametrize("config", [None, "zoo_configs.dqn_auto"])
def test_off_policy_arms_differ_in_the_bonus_and_the_buffer_that_renews_it(config):
    plain, auto = (
        job.hyperparams for job in plan(["CartPole-v1"], ["dqn"], ["none", "auto"], {}, range(1), 9, config, "cpu")
    )
    assert plain["n_steps"] == auto["replay_buffer_kwargs"]["n_steps"] == 3
    assert "replay_buffer_class" not in plain and "IntrinsicReplayBuffer" in auto["replay_buffer_class"]
    differences = {key for key in plain.keys() | auto.keys() if plain.get(key) != auto.get(key)}
    assert differences == {"callback", "n_steps", "replay_buffer_class", "replay_buffer_kwargs"}
