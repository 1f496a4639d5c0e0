"""IntrinsicReplayBuffer under unmodified agents."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import QUICK, Counter, agent_for, envs_for
from pytest import approx
from sb3_contrib import QRDQN, TQC
from stable_baselines3 import DQN, SAC, TD3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from surprise_wrappers import (
    Bonus,
    IntrinsicReplayBuffer,
    IntrinsicRewardCallback,
    IntrinsicRewardWrapper,
    PrioritizedReplayCallback,
    VecIntrinsicRewardWrapper,
)
from surprise_wrappers.bonuses.registry import BONUSES

pytestmark = pytest.mark.filterwarnings("ignore:.*norm_reward")


class Priced(Bonus):
    """Pays a price, which a test can change, times the first entry of s' plus the action."""

    centred, price = False, 1.0

    def score(self, batch):
        return self.price * (batch.next_obs[:, 0] + batch.actions[:, 0])


class StepInEpisode(Bonus):
    centred, per_env = False, ("steps",)

    def setup(self):
        self.steps = np.zeros(self.context.num_envs)

    def score(self, batch):
        return self.steps[batch.env_indices]

    def follow(self, batch):
        self.steps[batch.env_indices] += 1

    def reset(self, ended):
        self.steps[ended] = 0


def learner(algorithm=DQN, envs=None, **options):
    return agent_for(algorithm, envs, **{"replay_buffer_class": IntrinsicReplayBuffer} | options)


def everything(buffer, envs=None):
    return buffer.transitions(np.arange(buffer.size() * buffer.n_envs), envs)


@pytest.mark.parametrize("dicts", [False, True])
@pytest.mark.parametrize("algorithm", [DQN, QRDQN, SAC, TD3, TQC])
def test_a_batch_has_the_present_bonus_of_the_true_transition(algorithm, dicts):
    envs = VecNormalize(envs_for(algorithm, dicts), norm_obs_keys=["state"] if dicts else None, clip_obs=0.5)
    bonus, twin, paid = Priced(), envs_for(algorithm, dicts), []
    agent = learner(algorithm, envs).learn(60, IntrinsicRewardCallback(bonus=bonus, eta=0.5, extrinsic_weight=2))
    bonus.price, buffer = 7.0, agent.replay_buffer
    twin.seed(0), twin.reset()
    for stored in buffer.actions[:20]:
        actions = stored[:, 0] if algorithm in (DQN, QRDQN) else 2 * stored  # the agent stores them from -1 to 1
        obs, rewards, _, infos = twin.step(actions)
        for env, info in enumerate(infos):
            last = info.get("terminal_observation", {"state": obs["state"][env]} if dicts else obs[env])
            paid.append(2 * rewards[env] + 0.5 * 7 * ((last["state"] if dicts else last)[0] + actions[env].item()))
    assert everything(buffer).rewards[:, 0].numpy() == approx(paid, abs=1e-4)
    assert everything(buffer, envs).rewards[:, 0].numpy() == approx(envs.normalize_reward(np.array(paid)), abs=1e-4)


def counting(bonus, **options):
    envs = VecIntrinsicRewardWrapper(DummyVecEnv([lambda: Counter(3), lambda: Counter(4, True)]), bonus=bonus, eta=1)
    return learner(DQN, envs, **options)


def test_an_episodic_part_keeps_what_it_knew_and_n_steps_sum_the_present_bonuses():
    priced = Priced()
    agent = counting({StepInEpisode(): 3, priced: 4}, replay_buffer_kwargs={"n_steps": 2}, gamma=0.5)
    buffer = agent.learn(40, IntrinsicRewardCallback()).replay_buffer
    priced.price = 2.0
    (episode, step), actions = buffer.observations[:20].transpose(2, 0, 1), buffer.actions[:20, :, 0]
    rewards = 1 + 0.6 * step + 0.8 * 2 * (episode + actions)
    rewards[:-1] += 0.5 * rewards[1:] * (1 - buffer.dones[:19])
    assert everything(buffer).rewards[:, 0].numpy() == approx(rewards.ravel())


@pytest.mark.parametrize("bonus", [name for name in BONUSES if name != "salient_event"])
def test_until_something_is_learned_a_built_in_bonus_is_what_was_paid(bonus):
    envs = VecIntrinsicRewardWrapper(envs_for(DQN), bonus=bonus, **QUICK, eta=1, success=lambda *_: False)
    agent, paid = learner(DQN, VecFrameStack(envs, 2), learning_starts=1000), []
    agent.learn(150, IntrinsicRewardCallback())
    envs.freeze()

    def note(variables, _):
        paid.extend(variables["rewards"])
        return True

    agent.replay_buffer.reset()
    agent.learn(60, note)
    assert np.std(paid) > 0.01 and everything(agent.replay_buffer).rewards[:, 0].numpy() == approx(paid, abs=2e-3)


def test_a_first_visit_is_paid_by_todays_count_and_a_later_one_is_not():
    envs = VecIntrinsicRewardWrapper(make_vec_env("FrozenLake-v1", 3), bonus="novelty", **QUICK, eta=1)
    agent = learner(DQN, envs, buffer_size=900, learning_starts=1000).learn(600, IntrinsicRewardCallback())
    batch, reward, visited, firsts = everything(agent.replay_buffer), envs.intrinsic_reward, [set(), set(), set()], []
    for index, (state, done) in enumerate(zip(batch.next_observations, agent.replay_buffer.dones.flat, strict=False)):
        firsts.append(state.item() not in visited[index % 3])
        visited[index % 3] = set() if done else visited[index % 3] | {state.item()}
    now, (_, _, centre) = reward.score(batch.observations, batch.actions, batch.next_observations), reward.bonus.limits
    bonuses = batch.rewards[:, 0].numpy() - agent.replay_buffer.rewards.ravel()[:600]
    assert bonuses[:33] == approx(0, abs=1e-6)  # before the first fit, it followed no episode
    assert bonuses[300:] == approx(np.where(firsts, now, -centre / reward.bonus.scale.deviation)[300:], abs=1e-5)


def test_with_an_eta_of_0_the_agent_is_the_plain_one():
    plain = learner(SAC, replay_buffer_class=None).learn(90)
    ours = learner(SAC).learn(90, IntrinsicRewardCallback(**QUICK, eta=0))
    torch.testing.assert_close(ours.policy.state_dict(), plain.policy.state_dict(), rtol=0, atol=0)


def test_priorities_follow_the_present_bonus():
    bonus = Priced()
    agent = learner(DQN, VecIntrinsicRewardWrapper(envs_for(DQN), bonus=bonus, eta=1))
    agent.learn(60, [PrioritizedReplayCallback(), IntrinsicRewardCallback()])
    bonus.price, agent.gradient_steps, buffer = 1000, 20, agent.replay_buffer
    assert buffer.sampler.errors.max() < 5
    agent.learn(3, [IntrinsicRewardCallback(), PrioritizedReplayCallback()], reset_num_timesteps=False)
    pushed = buffer.actions.ravel()[:63] == 1
    assert buffer.sampler.errors[pushed].max() == approx(1000, rel=0.1)
    with pytest.raises(RuntimeError, match="PrioritizedReplayCallback"):
        agent.learn(60, IntrinsicRewardCallback())


@pytest.mark.parametrize("dicts", [False, True])
def test_it_saves_and_loads_with_the_agent(dicts, tmp_path):
    options = {**QUICK, "eta": 1, "extrinsic_weight": 0}
    agent = learner(DQN, envs_for(DQN, dicts)).learn(150, IntrinsicRewardCallback(**options))
    agent.save(tmp_path / "agent"), agent.save_replay_buffer(tmp_path / "buffer")
    loaded = DQN.load(tmp_path / "agent", envs_for(DQN, dicts))
    loaded.load_replay_buffer(tmp_path / "buffer")
    loaded.learn(0, IntrinsicRewardCallback(**options))
    rewards = everything(agent.replay_buffer).rewards
    assert rewards.std() > 0.01 and torch.equal(everything(loaded.replay_buffer).rewards, rewards)

    loaded = learner(DQN, envs_for(DQN, dicts))
    loaded.load_replay_buffer(tmp_path / "buffer")
    with pytest.raises(ValueError, match="filled with a different bonus"):
        loaded.learn(3, IntrinsicRewardCallback(bonus="rnd"))


def test_a_demonstration_keeps_its_reward():
    agent = learner(DQN, IntrinsicRewardWrapper(gym.make("CartPole-v1"), bonus=Priced(), eta=1))
    demonstration = np.ones((1, 4)), np.ones((1, 4)), np.array([1]), np.array([5.0]), np.array([False]), [{}]
    agent.replay_buffer.add(*demonstration)
    agent.learn(10, IntrinsicRewardCallback()).replay_buffer.add(*demonstration)
    rewards = everything(agent.replay_buffer).rewards[:, 0]
    assert rewards[0] == rewards[-1] == 5 and (rewards[1:-1] != 1).all()


def test_events_are_kept_as_they_were_paid():
    env = IntrinsicRewardWrapper(gym.make("surprise/Playroom-v0"), bonus="salient_event")
    agent, paid = learner(DQN, env, buffer_size=300, learning_starts=1000), []
    agent.learn(0, IntrinsicRewardCallback()).learn(300, lambda names, _: paid.extend(names["rewards"]) or True)
    assert max(paid) > 0 and everything(agent.replay_buffer).rewards[:, 0].numpy() == approx(paid)


def test_what_would_train_on_the_wrong_reward_is_refused():
    for envs in (envs_for(DQN), VecIntrinsicRewardWrapper(envs_for(DQN))):
        with pytest.raises(RuntimeError, match="IntrinsicRewardCallback"):
            learner(DQN, envs).learn(60)
    agent = learner().learn(6, IntrinsicRewardCallback(bonus="auto"))
    agent.set_env(VecIntrinsicRewardWrapper(envs_for(DQN)))
    with pytest.raises(RuntimeError, match="IntrinsicRewardCallback"):
        agent.learn(6)
    doubled = gym.wrappers.TransformReward(IntrinsicRewardWrapper(gym.make("CartPole-v1")), lambda reward: 2 * reward)
    with pytest.raises(ValueError, match="changed a reward from 1 to 2"):
        learner(DQN, DummyVecEnv([lambda: doubled])).learn(6, IntrinsicRewardCallback())
