"""The real RL Zoo, with our configs."""

import importlib
import io
import json
import pkgutil
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from forked import python_m
from helpers import SPEED
from stable_baselines3.common.save_util import load_from_pkl, load_from_zip_file
from surprise_envs import task_ids

import zoo_configs
from zoo_configs.off_policy import PRIORITIZED
from zoo_configs.table import without_intrinsic_buffer

CAR = "surprise/SparseMountainCar-v0"
SHORT = ["--hyperparams", "n_envs:2", "n_steps:500", "--eval-episodes", 1]


def zoo(command, folder, env_id, *arguments, algo="trpo", check=True):
    common = ["--algo", algo, "--env", env_id, "--gym-packages", "surprise_envs", "-f", "logs", "--seed", 0]
    return python_m(f"rl_zoo3.{command}", *common, *arguments, cwd=folder, check=check)


def state_in(path):
    with np.load(io.BytesIO(load_from_zip_file(path)[0]["intrinsic_reward_state"])) as archive:
        return json.loads(archive["header"].tobytes())


def test_configs_differ_in_the_bonus_alone():
    names = {module.name for module in pkgutil.iter_modules(zoo_configs.__path__)} - {"table", "paper", "off_policy"}
    names -= {f"{algo}_{arm}" for algo in ("dqn", "sac", "td3") for arm in ("uniform", "prioritized")}
    names -= {f"trpo_paper_{arm}" for arm in ("plain", "surprisal", "learning_progress")}
    names -= {f"{algo}_{arm}" for algo in ("dqn", "sac") for arm in ("plain", "auto")}
    bonuses = ["auto", "surprisal", "learning_progress"]
    assert names == {f"{algo}_{arm}" for algo in ("trpo", "ppo") for arm in (*bonuses, "plain")}
    for algo in ("trpo", "ppo"):
        plain = importlib.import_module(f"zoo_configs.{algo}_plain").hyperparams
        assert "default" in plain and plain.keys() - {"default", "atari"} <= set(task_ids())
        for bonus in bonuses:
            table = importlib.import_module(f"zoo_configs.{algo}_{bonus}").hyperparams
            for env_id in plain:
                table[env_id].clear()  # as the zoo does while it reads
                callback = [{"surprise_wrappers.IntrinsicRewardCallback": {"bonus": bonus}}]
                assert table[env_id] == {**plain[env_id], "callback": callback}


def test_train_checkpoint_resume_and_enjoy(tmp_path):
    """MountainCar-v0 takes the default entry, and an untrained agent's return is exactly -200."""
    config = ["--conf-file", "zoo_configs.trpo_learning_progress"]
    output = zoo(
        "train",
        tmp_path,
        "MountainCar-v0",
        *config,
        "-n",
        7000,
        "--save-freq",
        6000,
        "--eval-freq",
        6500,
        *SHORT,
    )
    assert set(re.findall(r"ep_rew_mean +\| (\S+)", output.stdout)) == {"-200"}
    assert float(re.findall(r"bonus_abs_mean +\| (\S+)", output.stdout)[-1]) > 0
    run = tmp_path / "logs/trpo/MountainCar-v0_1"
    assert np.load(run / "evaluations.npz")["results"].tolist() == [[-200]]
    # Evaluation added nothing to these counts.
    for name, seen in [("rl_model_6000_steps", 6000), ("best_model", 6500), ("MountainCar-v0", 7000)]:
        assert state_in(run / f"{name}.zip")["transitions_seen"] == seen

    output = zoo("enjoy", tmp_path, "MountainCar-v0", "--no-render", "-n", 6000)
    returns, lengths = (re.findall(rf"Episode {name}:? (\S+)", output.stdout) for name in ("Reward", "Length"))
    assert len(returns) >= 30 and returns == [f"-{length}.00" for length in lengths]

    zoo("train", tmp_path, "MountainCar-v0", *config, "-n", 3000, "-i", run / "MountainCar-v0.zip", *SHORT)
    resumed = state_in(tmp_path / "logs/trpo/MountainCar-v0_2/MountainCar-v0.zip")
    assert (resumed["transitions_seen"], resumed["fits"]) == (10_000, 2)


def test_subprocesses_on_a_mujoco_task(tmp_path):
    config = ["--conf-file", "zoo_configs.ppo_auto", "--vec-env", "subproc"]
    zoo("train", tmp_path, "surprise/SparseHalfCheetah-v0", *config, "-n", 6000, *SHORT, algo="ppo")
    assert state_in(next(tmp_path.glob("logs/ppo/*/surprise*.zip")))["fits"] == 1
    assert [path.name for path in tmp_path.iterdir()] == ["logs"]


def test_the_papers_config_on_a_game(tmp_path):
    config = ["--conf-file", "zoo_configs.trpo_paper_surprisal", "--eval-freq", -1]
    output = zoo("train", tmp_path, "surprise/PongRam-v0", *config, "-n", 1000, *SHORT)
    assert "Warning" not in output.stderr
    assert state_in(next(tmp_path.glob("logs/trpo/*/surprise*.zip")))["identity"]["fit"] == "trust_region"


def test_optimize_scores_the_task(tmp_path):
    search = ["-optimize", "--n-trials", 2, "--no-optim-plots", "--optimization-log-path", "trials"]
    zoo(
        "train",
        tmp_path,
        "MountainCar-v0",
        "--conf-file",
        "zoo_configs.trpo_surprisal",
        "-n",
        6000,
        *search,
        *SHORT,
    )
    values = pd.read_csv(next(tmp_path.glob("logs/trpo/report*.csv")))["value"]
    assert len(values) == 2 and values.isin(range(-200, 0)).all()  # whole steps, with no bonus in them
    assert state_in(tmp_path / "trials/trial_1/best_model")["fits"] == 1


def own_config(folder, lines):
    (folder / "own.yml").write_text(f"{CAR}:\n  policy: MlpPolicy\n  n_timesteps: 300\n{lines}")
    return ["--conf-file", "own.yml"]


def test_a_users_own_yaml_with_an_off_policy_agent(tmp_path):
    lines = """
  learning_starts: 280
  callback:
    - surprise_wrappers.IntrinsicRewardCallback:
        bonus: {surprisal: 1, "speed:Speed": 0.5}
        eta: 1e-1
        train_freq: 1e2
"""
    assert yaml.safe_load(lines)["callback"][0]["surprise_wrappers.IntrinsicRewardCallback"]["eta"] == "1e-1"
    (tmp_path / "speed.py").write_text(SPEED)
    assert "Warning" not in zoo("train", tmp_path, CAR, *own_config(tmp_path, lines), algo="sac").stderr
    state = state_in(next(tmp_path.glob("logs/sac/*/surprise*.zip")))
    assert (state["fits"], state["identity"]["bonus"]) == (3, "Mix(Speed, Surprisal)")


@pytest.mark.parametrize(
    "line",
    [
        "vec_env_wrapper: surprise_wrappers.VecIntrinsicRewardWrapper",
        "env_wrapper: surprise_wrappers.IntrinsicRewardWrapper",
    ],
)
def test_the_zoos_wrapper_keys_are_refused(line, tmp_path):
    result = zoo("train", tmp_path, CAR, *own_config(tmp_path, f"  {line}"), check=False)
    assert result.returncode and "surprise_wrappers.IntrinsicRewardCallback: {bonus: auto}" in result.stderr


@pytest.mark.parametrize("algo", ["dqn", "sac", "td3"])
def test_prioritized_configs_differ_in_the_replay_alone(algo):
    uniform, table = (
        importlib.import_module(f"zoo_configs.{algo}_{arm}").hyperparams for arm in ("uniform", "prioritized")
    )
    assert "default" in table and table == {name: entry | PRIORITIZED for name, entry in uniform.items()}


@pytest.mark.parametrize(("algo", "env_id"), [("dqn", "MountainCar-v0"), ("sac", CAR)])
def test_an_off_policy_config_renews_its_bonuses_and_otherwise_is_the_plain_one(algo, env_id, tmp_path):
    plain, auto = (importlib.import_module(f"zoo_configs.{algo}_{arm}").hyperparams for arm in ("plain", "auto"))
    callback = [{"surprise_wrappers.IntrinsicRewardCallback": {"bonus": "auto"}}]
    assert without_intrinsic_buffer(auto["default"]) == plain["default"] | {
        "callback": callback,
        "replay_buffer_kwargs": {},
    }
    config = ["--conf-file", f"zoo_configs.{algo}_auto", "-n", 5040, "--save-replay-buffer", "--eval-freq", -1]
    assert "Warning" not in zoo("train", tmp_path, env_id, *config, algo=algo).stderr
    buffer = load_from_pkl(next(tmp_path.glob(f"logs/{algo}/*/replay_buffer.pkl")))
    assert (type(buffer).__name__, buffer.n_steps, buffer.gamma) == ("IntrinsicReplayBuffer", 3, 0.98)


def test_prioritized_replay_trains_resumes_and_enjoys(tmp_path):
    config = ["--conf-file", "zoo_configs.dqn_prioritized", "-n", 1100, "--save-replay-buffer", "--eval-freq", -1]
    config += ["--hyperparams", "replay_buffer_kwargs:dict(variant='rank')"]
    zoo("train", tmp_path, "MountainCar-v0", *config, algo="dqn")
    zoo("train", tmp_path, "MountainCar-v0", *config, "-i", "logs/dqn/MountainCar-v0_1/MountainCar-v0.zip", algo="dqn")
    errors = load_from_pkl(tmp_path / "logs/dqn/MountainCar-v0_2/replay_buffer.pkl").sampler.errors
    assert len(errors) > 2200 and len(set(errors)) > 1000
    assert (
        "Episode Reward: -200" in zoo("enjoy", tmp_path, "MountainCar-v0", "--no-render", "-n", 200, algo="dqn").stdout
    )
