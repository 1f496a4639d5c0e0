"""The native vector envs give exactly what the single envs give."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.env_util import make_vec_env
from surprise_envs import native_ids
from surprise_envs.sb3 import NativeVecEnv, VecCosSin
from surprise_envs.vector import NativeVectorEnv

every_task = pytest.mark.parametrize("env_id", native_ids())


def pushes(obs, rng, shape):
    """Noisy pushes along the second entry, past the bounds. They reach both classic tasks' ends."""
    return (2 * np.sign(obs[:, 1:2]) + rng.normal(size=shape)).astype(np.float32)


@every_task
@pytest.mark.parametrize("mode", AutoresetMode)
def test_same_trajectories_as_sync(env_id, mode):
    native = gym.make_vec(env_id, 3, autoreset_mode=mode, max_episode_steps=110)
    sync = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, max_episode_steps=110)
    assert isinstance(native, NativeVectorEnv)
    obs, _ = native.reset(seed=5)
    assert np.array_equal(obs, sync.reset(seed=5)[0])
    rng, ends = np.random.default_rng(0), 0
    for _ in range(250):
        actions = pushes(obs, rng, native.action_space.shape)
        ours, theirs = native.step(actions), sync.step(actions)
        assert data_equivalence(ours[:4], theirs[:4], exact=True)
        assert data_equivalence(ours[4].get("final_obs"), theirs[4].get("final_obs"), exact=True)
        obs, dones = ours[0], ours[2] | ours[3]
        ends += dones.sum()
        if mode is AutoresetMode.DISABLED and dones.any():
            with pytest.raises(gym.error.ResetNeeded):
                native.step(actions)
            obs, _ = native.reset(options={"reset_mask": dones})
            assert np.array_equal(obs, sync.reset(options={"reset_mask": dones})[0])
    assert ends >= 6


@every_task
def test_same_steps_and_statistics_as_make_vec_env(env_id):
    native, dummy = NativeVecEnv(env_id, 2, seed=3), make_vec_env(env_id, 2, seed=3)
    obs, rng, episodes = native.reset(), np.random.default_rng(0), 0
    assert np.array_equal(obs, dummy.reset())
    for _ in range(510):
        actions = pushes(obs, rng, (2, *native.action_space.shape))
        ours, theirs = native.step(actions), dummy.step(actions)
        for info in (*ours[3], *theirs[3]):
            episodes += info.get("episode", {}).pop("t", None) is not None
        assert data_equivalence(ours, theirs, exact=True)
        obs = ours[0]
    assert episodes >= 4


@every_task
def test_same_pictures_as_a_single_env(env_id):
    native = gym.make_vec(env_id, 2, render_mode="rgb_array")
    native.reset(seed=0)
    frame = native.render()[1]
    native.close()
    with gym.make(env_id, render_mode="rgb_array") as single:
        single.reset(seed=1)
        assert abs(frame.astype(int) - single.render()).mean() < 0.5


@pytest.mark.parametrize("env_id", ["surprise/SparseHalfCheetah-v0", "surprise/SparseSwimmer-v0"])
def test_same_rewards_past_the_goal_on_several_threads(env_id):
    native, sync = gym.make_vec(env_id, 2, num_threads=2), gym.make_vec(env_id, 2, "sync")
    for envs in (native, sync):
        envs.reset(seed=0)
    native.batch.qpos[1, 0] = sync.envs[1].unwrapped.data.qpos[0] = 6
    native.batch.forward()
    for actions in np.random.default_rng(0).uniform(-1, 1, (20, *native.action_space.shape)):
        rewards = native.step(actions)[1]
        assert np.array_equal(rewards, sync.step(actions)[1]) and rewards[0] == 0 and rewards[1] >= 1


def test_a_copy_goes_on_like_the_original():
    envs = gym.make_vec("surprise/SparseCartpoleSwingup-v0", 2)
    envs.reset(seed=0)
    twin = copy.deepcopy(envs)
    assert np.array_equal(twin.step(np.ones((2, 1)))[0], envs.step(np.ones((2, 1)))[0])


def test_the_angle_as_cosine_and_sine():
    plain, converted = (NativeVecEnv("surprise/SparseCartpoleSwingup-v0", 2, 0, max_episode_steps=1) for _ in range(2))
    converted = VecCosSin(converted, 2)

    def seen(envs):
        first, (obs, *_, infos) = envs.reset(), envs.step(np.ones((2, 1)))
        return np.array([*first, *obs, *(info["terminal_observation"] for info in infos)])

    x, x_rate, angle, rate = seen(plain).T
    observations = seen(converted)
    assert np.allclose(observations.T, [x, x_rate, np.cos(angle), rate, np.sin(angle)])
    assert all(obs in converted.observation_space for obs in observations)
