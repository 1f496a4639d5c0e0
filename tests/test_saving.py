"""Saved state comes back whole, and a bad file changes nothing."""

import json
import pickle
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import QUICK, Counter, Replay, Sampler, box, go_on, play, python, remembered
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv

from surprise_wrappers import (
    IntrinsicRewardCallback,
    IntrinsicRewardWrapper,
    VecIntrinsicRewardWrapper,
    saving,
    vector,
)

HERE = Path(__file__).parent
OPTIONS = {**QUICK, "bonus": "learning_progress", "lag": 2, "buffer_size": 50}


def pendulum(**options):
    return IntrinsicRewardWrapper(gym.make("Pendulum-v1"), **{**OPTIONS, **options})


@pytest.fixture
def saved(tmp_path):
    play(env := pendulum(), 110)
    env.save_state(path := tmp_path / "new folder" / "state")
    return path


@pytest.mark.parametrize("steps", [0, 10, 32, 110])
def test_a_restored_wrapper_goes_on_bit_for_bit_in_mid_episode(steps, tmp_path):
    original, restored = pendulum(), pendulum(seed=99)
    for env in (original, restored):
        play(env, steps)
    original.save_state(tmp_path / "state")
    restored.load_state(tmp_path / "state")
    assert np.array_equal(go_on(restored, 100), go_on(original, 100))


def test_in_a_new_process(saved):
    play(original := pendulum(), 110)
    script = f"""
from test_saving import pendulum, play
(env := pendulum()).load_state({str(saved)!r})
print(play(env, 100, seed=1).tolist())
"""
    assert json.loads(python("-c", script, cwd=HERE).stdout) == play(original, 100, seed=1).tolist()


def test_state_moves_between_wrappers_and_env_counts(saved, tmp_path):
    envs = vector.IntrinsicRewardWrapper(gym.make_vec("Pendulum-v1", 3), **OPTIONS)
    envs.load_state(saved)
    envs.save_state(tmp_path / "again")
    with np.load(saved) as first, np.load(tmp_path / "again") as second:
        assert all(np.array_equal(first[name], second[name]) for name in first)


def mixed_wrapper(**options):
    """The wrapper behind the samples in data/, saved after ``play(env, 70)``."""
    space = spaces.Dict(frame=spaces.Box(0, 255, (8, 8, 3), np.uint8), door=spaces.Discrete(3), arm=box(2))
    rng = np.random.RandomState(0)
    frames = rng.randint(256, size=(71, 8, 8, 3)).astype(np.uint8)
    observations = [{"frame": frame, "door": rng.randint(3), "arm": rng.randn(2)} for frame in frames]
    env = Replay(observations, observation_space=space)
    return IntrinsicRewardWrapper(env, **{**OPTIONS, "net_arch": [4], "buffer_size": 20, **options})


def fixed_steps(env):
    env.reset()
    return [env.step(np.array([0.5]))[4]["intrinsic_reward"] for _ in range(30)]


@pytest.mark.parametrize(("version", "options"), [(1, {}), (2, {"preset": "paper", "eta": 1})])
def test_every_format_still_opens(version, options):
    (env := mixed_wrapper(**options)).load_state(HERE / "data" / f"state_v{version}.npz")
    assert len(remembered(env)) == 26
    expected = json.loads((HERE / "data" / f"state_v{version}_bonuses.json").read_text())
    assert fixed_steps(env) == pytest.approx(expected, abs=1e-4)


def rewrite(path, **changes):
    with np.load(path) as archive:
        arrays = {**archive, **changes}
    with path.open("wb") as file:
        np.savez(file, **{name: array for name, array in arrays.items() if array is not None})


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[data.index(b"memory.npy") + 400] ^= 1
    path.write_bytes(data)


def from_the_future(path):
    header = json.dumps({"format": saving.FORMAT.name, "version": 99})
    rewrite(path, header=np.frombuffer(header.encode(), np.uint8))


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), {}, "damaged"),
        (lambda path: path.write_bytes(b""), {}, "damaged"),
        (lambda path: path.write_bytes(pickle.dumps({})), {}, "not written by save_state"),
        (lambda path: rewrite(path, memory=np.array([print])), {}, "allow_pickle"),
        (lambda path: rewrite(path, fit_state=None), {}, "lacks 'fit_state'"),
        (flip_a_byte, {}, "damaged"),
        (from_the_future, {}, "Upgrade"),
        (Path.touch, {"net_arch": [9]}, r"different net_arch: \[8\] there, \[9\] here"),
        (Path.touch, {"obs_keys": [0, 1]}, "different observation space"),
        (Path.touch, {"bonus": "surprisal", "lag": 1}, "different bonus"),
        (Path.touch, {"buffer_size": 40}, "Raise buffer_size"),
    ],
)
def test_a_bad_file_changes_nothing(saved, spoil, options, message):
    spoil(saved)
    env, twin = pendulum(**options), pendulum(**options)
    play(env, 40), play(twin, 40)
    with pytest.raises(ValueError, match=message):
        env.load_state(saved)
    assert np.array_equal(go_on(env, 40), go_on(twin, 40))


def test_a_failed_save_keeps_the_old_file(saved, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError("no space left")

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        pendulum().save_state(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


def test_pickling():
    play(env := pendulum(), 70)
    assert np.array_equal(go_on(pickle.loads(pickle.dumps(env)), 70), go_on(env, 70))
    for envs in (
        VecIntrinsicRewardWrapper(DummyVecEnv([Counter] * 2), **QUICK),
        vector.IntrinsicRewardWrapper(gym.vector.SyncVectorEnv([Counter] * 2), **QUICK),
    ):
        envs.reset()
        for _ in range(30):
            envs.step(np.array([0, 1]))
        copy = pickle.loads(pickle.dumps(envs))
        assert all(np.array_equal(*(e.step(np.array([0, 1]))[1] for e in (copy, envs))) for _ in range(30))


@pytest.mark.parametrize("more", [{"clip": 3, "learning_rate": 0.01}, {"preset": "paper", "target_kl": 0.01}])
def test_gym_make_rebuilds_the_wrapper_from_its_spec(more):
    options = OPTIONS | more | {"eta": 0.2, "extrinsic_weight": 2, "obs_keys": [0, 2], "learning_starts": 40, "seed": 4}
    env = pendulum(**options)
    rebuilt = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert str(rebuilt) == str(env)
    assert np.array_equal(play(rebuilt, 100), paid := play(env, 100)) and paid.any()


def test_the_agents_zip_carries_the_state(tmp_path):
    first, second = pendulum(), pendulum()
    agent = PPO("MlpPolicy", first, n_steps=64, n_epochs=1).learn(64, IntrinsicRewardCallback())
    play(first, 10)
    agent.save(tmp_path / "agent")
    PPO.load(tmp_path / "agent", second).learn(0, IntrinsicRewardCallback())
    assert np.array_equal(play(first, 70), play(second, 70))

    script = """
import sys
sys.modules.update(surprise_wrappers=None, surprise_envs=None)
from stable_baselines3 import PPO
print(PPO.load("agent").predict([1.0, 0.0, 0.0])[0].shape)
"""
    assert python("-W", "error::UserWarning", "-c", script, cwd=tmp_path).stdout == "(1,)\n"


def test_the_state_in_a_zip_has_a_bounded_size(tmp_path):
    def wide():
        return IntrinsicRewardWrapper(Sampler(box(1000)), **{**QUICK, "train_freq": 1000})

    play(env := wide(), 2900)  # 30 MB of transitions
    PPO("MlpPolicy", env).learn(0, IntrinsicRewardCallback()).save(tmp_path / "agent")
    assert zipfile.ZipFile(tmp_path / "agent.zip").getinfo("data").file_size < 7e6
    PPO.load(tmp_path / "agent", restored := wide()).learn(0, IntrinsicRewardCallback())
    assert np.array_equal(play(restored, 50), play(env, 50))
    assert play(restored, 1000).all() and restored.curiosity.fits == 3
