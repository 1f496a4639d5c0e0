"""Unmodified agents get the bonus, on our test envs and on envs from other projects."""

from copy import deepcopy

import ale_py
import gymnasium as gym
import gymnasium_robotics
import minigrid
import numpy as np
import pytest
from helpers import QUICK, Counter, hundred_a_step, play
from sb3_contrib import TQC, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3, HerReplayBuffer
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from surprise_wrappers import IntrinsicRewardCallback, IntrinsicRewardWrapper, VecIntrinsicRewardWrapper

for package in (ale_py, gymnasium_robotics, minigrid):
    gym.register_envs(package)

ON_POLICY = {"n_steps": 8, "batch_size": 8}
OFF_POLICY = {"learning_starts": 8, "batch_size": 8, "buffer_size": 500, "policy_kwargs": {"net_arch": [8]}}
AGENTS = {
    **dict.fromkeys([PPO, TRPO, RecurrentPPO, MaskablePPO], ON_POLICY),
    A2C: {},
    **dict.fromkeys([SAC, TD3, TQC, DQN], OFF_POLICY),
}
WAYS = ["single", "vec", "callback"]


def with_bonus(way, make, options, count=2):
    """An env and a callback that between them add the bonus."""
    if way == "single":
        return IntrinsicRewardWrapper(make(), **options), None
    if way == "vec":
        return VecNormalize(VecIntrinsicRewardWrapper(make_vec_env(make, count), **options), norm_reward=False), None
    return make_vec_env(make, count), IntrinsicRewardCallback(**options)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("algorithm", AGENTS)
def test_the_bonus_reaches_the_buffer(algorithm, way):
    def make():
        env = Counter()
        if algorithm in (SAC, TD3, TQC):
            env.action_space = gym.spaces.Box(-1, 1, (1,))
        return env

    env, callback = with_bonus(way, make, hundred_a_step())
    agent = algorithm("MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy", env, **deepcopy(AGENTS[algorithm]))
    before = agent.policy.parameters_to_vector()
    agent.learn(32, callback)
    if AGENTS[algorithm] is OFF_POLICY:
        rewards = agent.replay_buffer.rewards[1 : agent.replay_buffer.pos]
    else:
        rewards = agent.rollout_buffer.rewards
    assert set(rewards.ravel()) == {101}
    assert {episode["r"] for episode in agent.ep_info_buffer} == {3}
    assert not np.array_equal(before, agent.policy.parameters_to_vector())


@pytest.mark.parametrize("way", WAYS)
def test_her_keeps_the_bonus_or_is_refused(way):
    def train(**buffer_options):
        env, callback = with_bonus(
            way, lambda: gym.make("PointMaze_UMaze-v3", max_episode_steps=5), hundred_a_step(), 1
        )
        her = {"replay_buffer_class": HerReplayBuffer, "replay_buffer_kwargs": buffer_options}
        return SAC("MultiInputPolicy", env, seed=0, **her, **deepcopy(OFF_POLICY)).learn(30, callback)

    rewards = train(copy_info_dict=True).replay_buffer.sample(200).rewards
    assert set(rewards.ravel().tolist()) - {0, 1} == {100, 101}  # only the first step has no bonus
    assert (rewards >= 100).float().mean() > 0.9
    with pytest.raises(ValueError, match="copy_info_dict=True"):
        train()


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        *((env_id, {}) for env_id in ["Acrobot-v1", "MountainCarContinuous-v0", "Pendulum-v1"]),
        *((env_id, {}) for env_id in ["Blackjack-v1", "CliffWalking", "FrozenLake8x8-v1", "Taxi"]),
        *((env_id, {}) for env_id in ["Hopper-v5", "Humanoid-v5", "ALE/Pong-v5", "PointMaze_UMaze-v3"]),
        ("MiniGrid-DoorKey-5x5-v0", {"obs_keys": ["image", "direction"]}),
    ],
)
def test_other_projects_envs(env_id, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # some of the MuJoCo models write a log file
    paid = play(IntrinsicRewardWrapper(gym.make(env_id), train_freq=64, without="reward_scale", **options), 150)[64:]
    assert paid.std() > 0 and abs(paid).max() <= 2 * 5 * 0.03 * 3**0.5  # three clipped parts, in shares of length 1


def test_pong_from_stacked_pixels():
    envs = VecFrameStack(make_vec_env("ALE/Pong-v5", env_kwargs={"obs_type": "rgb"}), 2)
    small = {"features_extractor_kwargs": {"features_dim": 8}}
    agent = A2C("CnnPolicy", envs, n_steps=10, policy_kwargs=small, seed=0)
    agent.learn(40, callback := IntrinsicRewardCallback(**{**QUICK, "train_freq": 25}))
    assert agent.rollout_buffer.rewards.std() > 0
    assert callback.wrapper.intrinsic_reward.encoder.layout.width == 128 + 1 + 128
