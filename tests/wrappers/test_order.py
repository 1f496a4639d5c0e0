"""What would keep the bonus from the agent, or spoil its observations, is refused with the remedy."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import QUICK, Counter, Sampler, box, play
from sb3_contrib import ARS
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.atari_wrappers import AtariWrapper, ClipRewardEnv
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper, VecNormalize
from surprise_envs.sb3 import VecAsFloat

from surprise_wrappers import IntrinsicRewardCallback, IntrinsicRewardWrapper, VecIntrinsicRewardWrapper, vector

with_or_without_callback = pytest.mark.parametrize("callback", [lambda: None, IntrinsicRewardCallback])


class Rounded(gym.RewardWrapper):
    def reward(self, reward):
        return round(reward)


@with_or_without_callback
@pytest.mark.parametrize("outer", [ClipRewardEnv, Rounded, lambda env: gym.wrappers.TransformReward(env, np.sign)])
def test_sign_clipping_outside(outer, callback):
    with pytest.raises(ValueError, match=r"is outside IntrinsicRewardWrapper and clips.*Put the bonus outside it"):
        PPO("MlpPolicy", outer(IntrinsicRewardWrapper(Counter()))).learn(1, callback())


def test_the_atari_wrapper_goes_inside():
    pong = gym.make("ale_py:ALE/Pong-v5")
    with pytest.raises(ValueError, match="ClipRewardEnv is outside"):
        AtariWrapper(IntrinsicRewardWrapper(pong)).reset()
    assert play(IntrinsicRewardWrapper(AtariWrapper(pong), **QUICK), 40).any()


def test_sign_clipping_outside_a_vector_env():
    envs = vector.IntrinsicRewardWrapper(gym.make_vec("CartPole-v1", 2))
    with pytest.raises(ValueError, match="TransformReward is outside"):
        gym.wrappers.vector.TransformReward(envs, np.sign).reset()


def test_the_callback_notices_sign_clipping_of_any_kind():
    class Sign(VecEnvWrapper):
        def reset(self):
            return self.venv.reset()

        def step_wait(self):
            obs, rewards, *rest = self.venv.step_wait()
            return obs, np.sign(rewards), *rest

    envs = Sign(VecIntrinsicRewardWrapper(DummyVecEnv([lambda: Sampler(box(2))]), **QUICK))
    with pytest.raises(ValueError, match="clips or rounds"):
        PPO("MlpPolicy", envs).learn(1, IntrinsicRewardCallback())


def test_a_reward_wrapper_that_keeps_the_bonus_is_left_as_it_was():
    class Noisy(gym.RewardWrapper):
        calls = 0

        def reward(self, reward):
            self.calls += 1
            return np.clip(reward + np.random.normal(0, 0.1), -5, 5)

    before, env = np.random.get_state()[1:3], Noisy(IntrinsicRewardWrapper(Counter()))
    env.reset()
    assert env.calls == 0 and np.array_equal(np.hstack(np.random.get_state()[1:3]), np.hstack(before))


@pytest.mark.parametrize("way", ["wrapper", "callback"])
def test_ars(way):
    env = IntrinsicRewardWrapper(Counter()) if way == "wrapper" else Counter()
    with pytest.raises(ValueError, match=r"ARS.*never see the bonus"):
        ARS("LinearPolicy", env).learn(1, IntrinsicRewardCallback(bonus="auto") if way == "callback" else None)


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("way", ["wrapper", "callback"])
def test_vec_normalize_on_integers(way, nested):
    def learn(agent, convert=lambda envs: envs, **settings):
        space = spaces.Box(0, 9, (2,), np.uint8)
        envs = convert(DummyVecEnv([lambda: Sampler(spaces.Dict(count=space, x=box(1)) if nested else space)]))
        envs = VecNormalize(VecIntrinsicRewardWrapper(envs) if way == "wrapper" else envs, norm_reward=False)
        callback = IntrinsicRewardCallback(bonus="auto") if way == "callback" else None
        return agent("MultiInputPolicy" if nested else "MlpPolicy", envs, **settings).learn(4, callback).num_timesteps

    with pytest.raises(ValueError, match="VecAsFloat"):
        learn(PPO)
    assert learn(PPO, VecAsFloat, n_steps=4, batch_size=4) == learn(DQN, buffer_size=9) == 4
