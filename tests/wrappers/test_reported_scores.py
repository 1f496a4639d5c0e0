"""Every score that a user reads is the task's. Here an episode's return is 3, and the bonus adds about 300."""

import csv
import json

import gymnasium as gym
import numpy as np
import pytest
from helpers import QUICK, Counter, Replay, hundred_a_step
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import configure
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor, VecNormalize

from surprise_wrappers import Bonus, IntrinsicRewardCallback, IntrinsicRewardWrapper, VecIntrinsicRewardWrapper


def single(env=None):
    return IntrinsicRewardWrapper(env or Counter(), **hundred_a_step())


def vec(envs):
    return VecIntrinsicRewardWrapper(envs, **hundred_a_step())


def last_log(env, folder, callback=None):
    agent = PPO("MlpPolicy", env, n_steps=12, batch_size=12, n_epochs=1)
    agent.set_logger(configure(str(folder), ["csv"]))
    agent.learn(24 * agent.n_envs, callback)
    with (folder / "progress.csv").open() as file:
        return agent, {key: float(value) for key, value in list(csv.DictReader(file))[-1].items() if value}


class CopiesInfo(gym.Wrapper):
    def step(self, action):
        *result, info = self.env.step(action)
        return *result, {**info}


STACKS = {
    "bare": single,
    "monitor inside": lambda: single(Monitor(Counter())),
    "statistics inside": lambda: single(gym.wrappers.RecordEpisodeStatistics(Counter())),
    "info copied outside": lambda: CopiesInfo(single()),
    "wrapper_class": lambda: make_vec_env(Counter, wrapper_class=single),
    "vec": lambda: vec(make_vec_env(Counter, 2)),
    "vec without a monitor": lambda: vec(DummyVecEnv([Counter] * 2)),
    "vec normalized": lambda: VecNormalize(vec(make_vec_env(Counter, 2)), norm_reward=False),
}


@pytest.mark.parametrize("stack", STACKS)
@pytest.mark.parametrize("with_callback", [False, True])
def test_logged_and_evaluated_returns(stack, with_callback, tmp_path):
    agent, log = last_log(STACKS[stack](), tmp_path, IntrinsicRewardCallback() if with_callback else None)
    assert agent.rollout_buffer.rewards.min() == 101
    assert log["rollout/ep_rew_mean"] == 3
    for env in (agent.get_env(), STACKS[stack]()):
        assert evaluate_policy(agent, env, 4) == (3, 0)


def test_single_wrappers_in_subprocesses_log_the_tasks_return(tmp_path):
    envs = SubprocVecEnv([single], "fork")
    agent, log = last_log(envs, tmp_path)
    assert log["rollout/ep_rew_mean"] == 3
    with pytest.raises(ValueError, match="Use VecIntrinsicRewardWrapper"):
        agent.learn(1, IntrinsicRewardCallback())
    envs.close()


@pytest.mark.parametrize(
    "stack",
    [
        lambda: Monitor(single()),
        lambda: gym.wrappers.RecordEpisodeStatistics(single()),
        lambda: make_vec_env(single, 2),
        lambda: VecMonitor(vec(DummyVecEnv([Counter]))),
    ],
)
@pytest.mark.parametrize("with_callback", [False, True])
@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
def test_a_monitor_outside_is_refused(stack, with_callback):
    with pytest.raises(ValueError, match=r"(Monitor|Statistics) is outside.*Put it inside"):
        PPO("MlpPolicy", stack()).learn(1, IntrinsicRewardCallback() if with_callback else None)


@pytest.mark.parametrize("inner", ["bare", "monitor inside"])
@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
def test_a_vec_monitor_outside_a_bonus_in_another_process_is_refused(inner):
    envs = VecMonitor(
        SubprocVecEnv([lambda: IntrinsicRewardWrapper(Counter() if inner == "bare" else Monitor(Counter()))], "fork")
    )
    with pytest.raises(ValueError, match="VecMonitor is outside"):
        PPO("MlpPolicy", envs).learn(1)
    envs.close()


def test_the_callback_does_not_put_the_bonus_inside_a_monitor():
    envs = VecMonitor(VecNormalize(DummyVecEnv([Counter]), norm_reward=False))
    with pytest.raises(ValueError, match="VecMonitor is outside"):
        PPO("MlpPolicy", envs).learn(1, IntrinsicRewardCallback(bonus="auto"))


def test_the_callback_never_trains_without_a_bonus():
    with pytest.raises(ValueError, match="pays no bonus"):
        PPO("MlpPolicy", Counter()).learn(1, IntrinsicRewardCallback())


def test_the_callback_warns_of_reward_normalising(tmp_path):
    with pytest.warns(UserWarning, match="norm_reward=False"):
        last_log(VecNormalize(vec(make_vec_env(Counter))), tmp_path, IntrinsicRewardCallback())


def test_gymnasiums_recorders_work_outside():
    env = gym.wrappers.RecordEpisodeStatistics(single())
    env.reset()
    info = [env.step(0) for _ in range(3)][-1][4]
    assert "episode" in info and info["episode"]["l"] == 3
    for kind in (gym.vector.SyncVectorEnv, gym.vector.AsyncVectorEnv):
        envs = gym.wrappers.vector.RecordEpisodeStatistics(kind([single]))
        envs.reset()
        assert [envs.step(np.array([0])) for _ in range(3)][-1][4]["episode"]["l"] == [3]
        envs.close()


def test_a_recorder_inside_still_shows_in_a_vector_env():
    envs = gym.vector.SyncVectorEnv([STACKS["statistics inside"]])
    envs.reset()
    assert [envs.step(np.array([0])) for _ in range(3)][-1][4]["episode"]["r"] == [3]


def test_an_eval_env_needs_no_bonus_to_share_normalisation(tmp_path):
    training, evaluation = (VecNormalize(make_vec_env(Counter), norm_reward=False) for _ in range(2))
    evaluate = EvalCallback(evaluation, eval_freq=10, verbose=0)
    agent, _ = last_log(training, tmp_path, [IntrinsicRewardCallback(**hundred_a_step()), evaluate])
    assert (agent.rollout_buffer.rewards.min(), evaluate.best_mean_reward) == (101, 3)
    assert training.intrinsic_reward.transitions_seen == 24


def test_what_the_callback_logs(tmp_path):
    rewards = np.where(np.arange(30) < 17, -1.0, 2.0)
    env = IntrinsicRewardWrapper(Replay(np.arange(30.0)[:, None] ** 2, rewards), **{**QUICK, "train_freq": 8}, eta=0.5)
    agent, log = last_log(env, tmp_path, IntrinsicRewardCallback())
    paid = agent.rollout_buffer.rewards.ravel() - rewards[13:25]
    shares = [log.pop(f"intrinsic/{part}_share") for part in ("action_surprisal", "novelty", "frontier")]
    assert sum(shares) == pytest.approx(1)
    cells = env.intrinsic_reward.bonus.sources()["novelty_share"].bonus.cells
    assert {key: value for key, value in log.items() if key.startswith("intrinsic/")} == pytest.approx(
        {
            "intrinsic/bonus_mean": paid.mean(),
            "intrinsic/bonus_abs_mean": abs(paid).mean(),
            "intrinsic/eta": 0.5 * 40,  # a step costs 1, and no episode has ended
            "intrinsic/reward_scale": 40,
            "intrinsic/fade": 1,
            "intrinsic/success_rate": 0,
            "intrinsic/novelty_distinct_cells": cells.distinct,
            "intrinsic/novelty_entries": 1,
            "intrinsic/model_loss": env.intrinsic_reward.context.model.optimiser.loss,
            "intrinsic/model_steps": 6,
            "intrinsic/first_reward_step": 17,
        },
        abs=1e-5,
    )


def test_the_log_has_each_parts_share_an_episodes_sum_and_the_coverage(tmp_path):
    class Three(Bonus):
        centred, value = False, 3

        def score(self, batch):
            return np.full(len(batch), self.value)

    class Loss(Three):
        value = -1

    env = IntrinsicRewardWrapper(gym.make("surprise/DeepSea-v0"), bonus={Three: 3, Loss: 4}, eta=0.5, train_freq=500)
    agent = PPO("MlpPolicy", env, n_steps=2048, batch_size=2048, n_epochs=1, seed=0)
    agent.set_logger(configure(str(tmp_path), ["json"]))
    agent.learn(2048, callback=IntrinsicRewardCallback())
    log = json.loads((tmp_path / "progress.json").read_text())
    assert (log["intrinsic/three_share"], log["intrinsic/loss_share"]) == pytest.approx((9 / 13, 4 / 13))
    assert log["intrinsic/episode_bonus_mean"] == pytest.approx(20 * 0.5 * (0.6 * 3 - 0.8))
    assert 20 < log["intrinsic/coverage"] <= 21 * 22 / 2  # the squares that it can reach
