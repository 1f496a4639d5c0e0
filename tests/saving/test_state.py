"""Saved state comes back whole, and a bad file changes nothing."""

import json
import pickle
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import QUICK, TESTS, Counter, Paying, Sampler, box, go_on, play, python
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from surprise_wrappers import (
    IntrinsicRewardCallback,
    IntrinsicRewardWrapper,
    VecIntrinsicRewardWrapper,
    vector,
)
from surprise_wrappers.saving import state_file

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
from saving.test_state import pendulum, play
(env := pendulum()).load_state({str(saved)!r})
print(play(env, 100, seed=1).tolist())
"""
    assert json.loads(python("-c", script, cwd=TESTS).stdout) == play(original, 100, seed=1).tolist()


def test_state_moves_between_wrappers_and_env_counts(saved, tmp_path):
    envs = vector.IntrinsicRewardWrapper(gym.make_vec("Pendulum-v1", 3), **OPTIONS)
    envs.load_state(saved)
    envs.save_state(tmp_path / "again")
    with np.load(saved) as first, np.load(tmp_path / "again") as second:
        assert all(np.array_equal(first[name], second[name]) for name in first if name.startswith(("history", "model")))


def rewrite(path, **changes):
    with np.load(path) as archive:
        arrays = {**archive, **changes}
    with path.open("wb") as file:
        np.savez(file, **{name: array for name, array in arrays.items() if array is not None})


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[data.index(b"memory.rows.npy") + 400] ^= 1
    path.write_bytes(data)


def from_the_future(path):
    header = json.dumps({"format": state_file.FORMAT.name, "version": 99})
    rewrite(path, header=np.frombuffer(header.encode(), np.uint8))


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), {}, "damaged"),
        (lambda path: path.write_bytes(b""), {}, "damaged"),
        (lambda path: path.write_bytes(pickle.dumps({})), {}, "not written by save_state"),
        (lambda path: rewrite(path, extra=np.array([print])), {}, "pickled"),
        (lambda path: rewrite(path, **{"model.weights": None}), {}, "lacks 'model.weights'"),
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
    assert play(restored, 1000).all() and restored.intrinsic_reward.fits == 3


def test_after_a_load_the_options_are_the_new_wrappers(tmp_path):
    def solved(**options):
        return IntrinsicRewardWrapper(Paying(lambda episode, t: float(t == 3)), **QUICK, **options)

    play(first := solved(eta=1, without="action_surprisal"), 400)
    first.save_state(tmp_path / "state")
    paid = {}
    for name, options in {
        "same": {"eta": 1},
        "silent": {"eta": 0},
        "unfaded": {"eta": 1, "without": ["fade", "action_surprisal"]},
        "clipped": {"eta": 1, "clip": 0.01},
    }.items():
        (env := solved(**{"without": "action_surprisal"} | options)).load_state(tmp_path / "state")
        paid[name] = play(env, 10)
    fade = first.intrinsic_reward.figures()["fade"]
    assert 0 < fade < 0.1 and paid["same"].all() and not paid["silent"].any()
    assert paid["same"] == pytest.approx(fade * paid["unfaded"], rel=1e-5)
    assert abs(paid["clipped"]).max() <= 0.02 * 3**0.5 * fade


def test_a_new_env_does_not_inherit_the_old_ones_fade():
    easy, hard = (
        IntrinsicRewardWrapper(Paying(pay), **QUICK) for pay in (lambda episode, t: float(t == 3), lambda *_: 0)
    )
    agent = PPO("MlpPolicy", easy, n_steps=1400, batch_size=1400, n_epochs=1).learn(1, IntrinsicRewardCallback())
    assert easy.intrinsic_reward.figures()["eta"] == 0
    agent.set_env(hard)
    agent.learn(0, IntrinsicRewardCallback())
    assert play(hard, 40)[32:].all() and hard.intrinsic_reward.figures()["eta"] == 0.03


def test_a_dict_with_an_image_resumes_under_vec_normalize(tmp_path):
    def envs():
        return DummyVecEnv([lambda: Sampler(spaces.Dict(frame=spaces.Box(0, 255, (3, 36, 36), np.uint8), arm=box(2)))])

    small = {"n_steps": 40, "batch_size": 40, "n_epochs": 1, "policy_kwargs": {"normalize_images": False}}
    agent = PPO("MultiInputPolicy", normal := VecNormalize(envs(), norm_reward=False), **small)
    agent.learn(40, IntrinsicRewardCallback(**QUICK)).save(tmp_path / "agent")
    normal.save(tmp_path / "normal")
    resumed = PPO.load(tmp_path / "agent", VecNormalize.load(tmp_path / "normal", envs()))
    resumed.learn(40, callback := IntrinsicRewardCallback(**QUICK))
    reward = callback.wrapper.intrinsic_reward
    assert (reward.transitions_seen, reward.encoder.layout.obs_width) == (80, 64 + 48 + 2)
