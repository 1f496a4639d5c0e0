"""The tasks: Gymnasium's contract, and the figures that keep them as hard as the paper's."""

import math
import re
import shutil
import sys
import warnings

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import python
from pytest import approx
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from surprise_envs import native_ids, task_ids

every_task = pytest.mark.parametrize("env_id", task_ids())
control_tasks = pytest.mark.parametrize("env_id", native_ids())


def episodes(name, count, policy):
    """One episode in each of ``count`` envs: observations (NaN after the end), returns and lengths."""
    envs = gym.make_vec(f"surprise/Sparse{name}-v0", count)
    obs, _ = envs.reset(seed=0)
    rng, alive = np.random.default_rng(0), np.ones(count, bool)
    seen, returns, lengths = [], np.zeros(count), np.zeros(count)
    for t in range(500):
        noise = rng.normal(size=envs.action_space.shape)
        obs, rewards, terminated, truncated, _ = envs.step(policy(obs, t, noise))
        seen.append(np.where(alive[:, None], obs, np.nan))
        returns += alive * rewards
        lengths += alive
        alive &= ~(terminated | truncated)
    assert not alive.any()
    return np.array(seen), returns, lengths


def random(obs, t, noise):
    return noise


def spread(values):
    return np.percentile(np.nanmax(values, axis=0), [10, 50, 90])


@every_task
def test_passes_both_checkers(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        # The swing-up's force really is in [-10, 10]: weak early pushes are part of the task.
        warnings.filterwarnings("ignore", ".*symmetric and normalized")
        check_env(gym.make(env_id).unwrapped, skip_render_check=True)
        sb3_check_env(gym.make(env_id))


def test_tasks_are_silent_and_light(tmp_path):
    script = """
import sys, gymnasium as gym, surprise_envs
for env_id in surprise_envs.task_ids():
    env = gym.make(env_id)
    env.reset()
    for _ in range(50):
        if any(env.step(env.action_space.sample())[2:4]):
            env.reset()
    env.close()
assert not {"torch", "surprise_wrappers"} & set(sys.modules)
"""
    result = python("-c", script, cwd=tmp_path)
    assert (result.stdout, result.stderr, list(tmp_path.iterdir())) == ("", "", [])


@pytest.mark.parametrize(
    ("module", "name", "extra"), [("mujoco", "SwimmerGather", "mujoco"), ("ale_py", "PongRam", "atari")]
)
def test_a_missing_extra_is_named(module, name, extra):
    script = f"import sys; sys.modules['{module}'] = None; import gymnasium as gym, surprise_envs; "
    result = python("-c", script + f"gym.make('surprise/{name}-v0')", check=False)
    assert f'pip install ".[{extra}]"' in result.stderr


@every_task
def test_a_seed_fixes_the_trajectory(env_id):
    def trajectory(seed):
        env = gym.make(env_id)
        env.action_space.seed(0)
        return np.array([env.reset(seed=seed)[0]] + [env.step(env.action_space.sample())[0] for _ in range(40)])

    assert np.array_equal(first := trajectory(1), trajectory(1))
    without_chance = "Cliffwalk|TwoBoxes|DeepSea|Hanoi|Lock|Decoy|Stages|Lava|Inchworm|Jugs|TollBridge"
    assert np.array_equal(first, trajectory(2)) == bool(re.search(without_chance, env_id))


@control_tasks
def test_the_goal_is_visible(env_id):
    with gym.make(env_id, render_mode="rgb_array") as env:
        env.reset(seed=0)
        red, green, blue = np.moveaxis(env.render().astype(int), 2, 0)
    assert ((green > red + 60) & (green > blue + 60)).sum() > 300


@pytest.mark.parametrize("name", ["MountainCar", "CartpoleSwingup"])
def test_the_window_shows_the_frame(name):
    import pygame

    shown, drawn = (gym.make(f"surprise/Sparse{name}-v0", render_mode=mode) for mode in ("human", "rgb_array"))
    for env in (shown, drawn):
        env.reset(seed=0)
        env.step(np.ones(1, np.float32))
    assert np.array_equal(pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1), drawn.render())
    shown.close()


@control_tasks
def test_bad_actions_are_refused(env_id):
    env = gym.make(env_id).unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="finite"):
        env.step(np.full(env.action_space.shape, np.nan))
    with pytest.raises(ValueError, match="shape"):
        env.step(np.zeros(9))


def test_mountain_car_reference():
    seen, returns, _ = episodes("MountainCar", 400, random)
    assert not returns.any()
    assert spread(seen[..., 0]) == approx([0.14, 0.17, 0.21], rel=0.1)
    seen, returns, _ = episodes("MountainCar", 400, lambda obs, t, noise: np.ones_like(noise))
    assert not returns.any()
    assert spread(seen[..., 0])[1] == approx(0.22, rel=0.1)
    _, returns, lengths = episodes("MountainCar", 400, lambda obs, t, noise: np.where(obs[:, 1:] > 0, 1, -1))
    assert (returns == 1).all()
    assert lengths.mean() == approx(88, rel=0.1)


@pytest.mark.parametrize(("deviation", "shortest", "longest"), [(1, 104, 115), (10, 60, 68)])
def test_random_forces_never_swing_up(deviation, shortest, longest):
    _, returns, lengths = episodes("CartpoleSwingup", 2000, lambda obs, t, noise: deviation * noise)
    assert not returns.any()
    assert shortest < lengths.mean() < longest


def swing(state, forces):
    env = gym.make("surprise/SparseCartpoleSwingup-v0").unwrapped
    env.state = state
    return [env.step([force]) for force in forces]


def test_swingup_reference():
    angles = np.array([step[0][2] for step in swing([0, 0, math.pi - 1, 0], [0.0] * 440)])
    amplitudes = [abs(angles[start : start + 40] - math.pi).max() for start in (0, 100, 200, 400)]
    assert amplitudes == approx([0.97, 0.66, 0.54, 0.42], abs=0.015)
    states = np.array([step[0] for step in swing([0, 0, math.pi, 0], [5.0] * 10 + [0.0] * 10)])
    expected = [(0.18, 1.20, 2.89, -1.53), (0.65, 2.33, 2.48, -1.53), (1.77, 2.15, 3.04, 2.80)]
    assert states[[4, 9, 19]] == approx(np.array(expected), abs=0.015)


@pytest.mark.parametrize(
    ("x", "angle", "outcome"),
    [(0, 0.6, (1, False)), (0, 0.66, (0, False)), (0, 2 * math.pi, (1, False)), (-3.1, 0, (0, True))],
)
def test_swingup_reward(x, angle, outcome):
    assert swing([x, 0, angle, 0], [0.0])[0][1:3] == outcome


@pytest.mark.parametrize(
    ("name", "size", "expected"),
    [("HalfCheetah", 20, [0.31, 0.77, 1.39]), ("Swimmer", 13, [0.15, 0.31, 0.53])],
)
def test_random_locomotion_reference(name, size, expected):
    seen, returns, lengths = episodes(name, 300, random)
    assert (seen.shape[2], returns.any(), lengths.min()) == (size, False, 500)
    assert spread(abs(seen[..., -3])) == approx(expected, rel=0.15, abs=0.06)


def test_swimmer_gait_reference():
    def distance(substeps=None):
        env = gym.make("surprise/SparseSwimmer-v0").unwrapped
        if substeps:
            env.substeps, env.model.opt.timestep = substeps, 0.05 / substeps
        return [env.step(np.sin(0.25 * t - np.array([0, 1.5])))[0] for t in range(500)][-1][-3]

    assert distance() == approx(-0.73, rel=0.1)
    assert distance() == approx(distance(substeps=50), rel=0.05)  # the original's steps of 1 ms


def test_cheetah_has_gymnasiums_masses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Gymnasium's own model writes a log file
    ours, theirs = (gym.make(name).unwrapped.model for name in ("surprise/SparseHalfCheetah-v0", "HalfCheetah-v5"))
    for field in ("body_mass", "body_inertia", "dof_invweight0"):
        assert getattr(ours, field) == approx(getattr(theirs, field))


@pytest.mark.parametrize(
    ("name", "x", "paid"),
    [
        ("HalfCheetah", 4.8, 0),
        ("HalfCheetah", 5.2, 1),
        ("HalfCheetah", -6, 0),
        ("Swimmer", 1.8, 0),
        ("Swimmer", -2.2, 1),
    ],
)
def test_locomotion_pays_for_the_present_centre_of_mass(name, x, paid):
    env = gym.make(f"surprise/Sparse{name}-v0").unwrapped
    env.reset(seed=0)
    qpos, qvel = env.init_qpos.copy(), env.init_qvel.copy()
    qpos[0], qvel[0] = x, -0.5
    env.set_state(qpos, qvel)
    obs, reward, *_ = env.step(np.ones(env.action_space.shape))
    mujoco.mj_forward(env.model, env.data)
    assert obs[-3:] == approx(np.average(env.data.xipos, axis=0, weights=env.model.body_mass))
    jacobian = np.zeros((3, env.model.nv))
    mujoco.mj_jacSubtreeCom(env.model, env.data, jacobian, 1)
    speed = abs(jacobian[0] @ env.data.qvel) if name == "Swimmer" else 0
    assert reward == approx(paid * (1 + speed))


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_mujoco_tasks_open_a_window(tmp_path):
    script = """
import gymnasium as gym, glfw, surprise_envs
for name in ("HalfCheetah", "Swimmer"):
    with gym.make(f"surprise/Sparse{name}-v0", render_mode="human") as env:
        env.reset()
        env.step(env.action_space.sample())
        print(glfw.get_window_size(env.unwrapped.mujoco_renderer.viewer.window))
"""
    result = python("-a", "env", "MUJOCO_GL=glfw", sys.executable, "-c", script, cwd=tmp_path, executable="xvfb-run")
    assert result.stdout == "(640, 368)\n" * 2
