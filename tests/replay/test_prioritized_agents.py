"""Prioritized replay under unmodified SB3 agents."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import hundred_a_step
from pytest import approx
from sb3_contrib import QRDQN, TQC
from stable_baselines3 import DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from torch.nn.functional import smooth_l1_loss

from surprise_wrappers import PrioritizedReplayBuffer, PrioritizedReplayCallback, VecIntrinsicRewardWrapper


def as_dict(env):
    space = gym.spaces.Dict(state=env.observation_space, sign=gym.spaces.Discrete(2))
    return gym.wrappers.TransformObservation(env, lambda obs: {"state": obs, "sign": int(obs[0] > 0)}, space)


def envs_for(algorithm, dicts=False, n_envs=3):
    def make():
        env = gym.make("CartPole-v1" if algorithm in (DQN, QRDQN) else "Pendulum-v1", max_episode_steps=9)
        return as_dict(env) if dicts else env

    return make_vec_env(make, n_envs)


def agent_for(algorithm, envs=None, **options):
    envs = envs or envs_for(algorithm)
    policy = "MultiInputPolicy" if isinstance(envs.observation_space, gym.spaces.Dict) else "MlpPolicy"
    defaults = {"replay_buffer_class": PrioritizedReplayBuffer, "buffer_size": 90, "learning_starts": 30, "seed": 0}
    defaults |= {"batch_size": 16, "train_freq": 1, "policy_kwargs": {"net_arch": [8]}, "device": "cpu"}
    return algorithm(policy, envs, **defaults | options)


def errors_and_loss(agent, policy, batch, weights, seen):
    """The loss as one would write it with weights, on a copy of the networks from before the step."""
    if isinstance(agent, DQN):
        values = [policy.q_net(batch.observations).gather(1, batch.actions)]
        following = policy.q_net_target(batch.next_observations).max(1, keepdim=True).values
    else:
        values = policy.critic(batch.observations, batch.actions)
        following = torch.minimum(*policy.critic_target(batch.next_observations, seen["next_actions"]))
        if isinstance(agent, SAC):
            following = following - 0.2 * seen["log_prob"][:, None]
    targets = (batch.rewards + agent.gamma * (1 - batch.dones) * following).detach()
    if isinstance(agent, DQN):
        loss = (weights * smooth_l1_loss(values[0], targets, reduction="none")).mean()
    else:
        loss = sum((weights * (value - targets) ** 2).mean() for value in values) / (2 if isinstance(agent, SAC) else 1)
    return torch.stack([(value - targets).abs() for value in values]).mean(0)[:, 0].detach(), loss


@pytest.mark.parametrize("dicts", [False, True])
@pytest.mark.parametrize(
    ("algorithm", "options"), [(DQN, {"max_grad_norm": 1e9}), (SAC, {"ent_coef": 0.2}), (TD3, {"policy_delay": 1})]
)
def test_the_gradient_is_that_of_the_weighted_loss(algorithm, options, dicts):
    envs = VecNormalize(envs_for(algorithm, dicts), norm_obs_keys=["state"] if dicts else None)
    agent = agent_for(algorithm, envs, **options).learn(150, PrioritizedReplayCallback())
    buffer, seen, before = agent.replay_buffer, {}, copy.deepcopy(agent.policy.state_dict())
    buffer.rewards *= np.linspace(0, 30, 3)  # errors on both sides of the Huber loss's bend
    callback = PrioritizedReplayCallback()
    callback.init_callback(agent)
    callback.on_training_start({}, {})

    name = "q_net" if algorithm is DQN else "critic"
    trained, optimizer = getattr(agent, name), (agent.policy if algorithm is DQN else agent.critic).optimizer
    optimizer.register_step_pre_hook(lambda *_: seen.update(grads=[p.grad.clone() for p in trained.parameters()]))

    def note_next_actions(network, inputs):  # they are random
        seen.setdefault("next_actions", inputs[1])
        if algorithm is SAC and "log_prob" not in seen:
            distribution = agent.actor.action_dist
            seen["log_prob"] = distribution.log_prob(inputs[1], distribution.gaussian_actions)

    if algorithm is not DQN:
        agent.critic_target.register_forward_pre_hook(note_next_actions)
    np.random.seed(1)
    indices, weights = buffer.sampler.draw(np.random.random(16), 1)
    np.random.seed(1)
    agent.train(gradient_steps=1, batch_size=16)

    agent.policy.load_state_dict(before)
    errors, loss = errors_and_loss(
        agent, agent.policy, buffer.transitions(indices, envs), torch.tensor(weights)[:, None], seen
    )
    assert weights.max() > 1.5 * weights.min()
    for ours, theirs in zip(seen["grads"], torch.autograd.grad(loss, list(trained.parameters())), strict=True):
        torch.testing.assert_close(ours, theirs)
    last = dict(zip(indices.tolist(), errors.tolist(), strict=True))
    assert buffer.sampler.errors[list(last)] == approx(list(last.values()), rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("dicts", [False, True])
def test_a_batch_is_what_sb3_would_give_for_those_transitions(dicts):
    envs = VecNormalize(envs_for(DQN, dicts), norm_obs_keys=["state"] if dicts else None)
    buffer = agent_for(DQN, envs).learn(150, PrioritizedReplayCallback()).replay_buffer
    rows = np.tile(np.arange(30), 10)
    np.random.seed(0)
    theirs = buffer._get_samples(rows, envs)
    np.random.seed(0)
    ours = buffer.transitions(3 * rows + np.random.randint(0, 3, len(rows)), envs)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)
    ended = buffer.transitions(np.arange(90)).dones.sum()
    assert 0 < ended == buffer.dones.sum() - buffer.timeouts.sum() < buffer.dones.sum()  # time limits are no endings


def test_new_transitions_of_every_env_get_the_highest_priority():
    agent = agent_for(DQN).learn(150, PrioritizedReplayCallback())
    sampler, buffer = agent.replay_buffer.sampler, agent.replay_buffer
    before, start = sampler.errors.copy(), 3 * buffer.pos
    agent.gradient_steps = 0
    agent.learn(3, PrioritizedReplayCallback(), reset_num_timesteps=False)
    before[start : start + 3] = sampler.highest
    assert np.array_equal(sampler.errors, before) and sampler.highest > 1 and len(set(before)) > 30


@pytest.mark.parametrize(("algorithm", "dicts", "variant"), [(DQN, True, "rank"), (DDPG, False, "proportional")])
def test_saving_and_loading_keeps_the_priorities(tmp_path, algorithm, dicts, variant):
    agent = agent_for(algorithm, envs_for(algorithm, dicts), replay_buffer_kwargs={"variant": variant})

    def save(*_):  # in the middle of learning, as a checkpoint does
        agent.save(tmp_path / "agent")
        agent.save_replay_buffer(tmp_path / "buffer")
        saved[:] = agent.replay_buffer.sampler.draw(np.full(50, 0.5), 0)
        return agent.num_timesteps < 120

    saved = []
    agent.learn(150, [PrioritizedReplayCallback(), ConvertCallback(lambda *_: agent.num_timesteps < 120 or save())])
    loaded = algorithm.load(tmp_path / "agent", envs_for(algorithm, dicts))
    loaded.load_replay_buffer(tmp_path / "buffer")
    assert np.array_equal(loaded.replay_buffer.sampler.draw(np.full(50, 0.5), 0), saved)
    loaded.learn(60, PrioritizedReplayCallback(), reset_num_timesteps=False)
    assert not np.array_equal(loaded.replay_buffer.sampler.draw(np.full(50, 0.5), 0), saved)


def test_the_bonus_reaches_the_priorities_and_beta_rises():
    agent, betas = agent_for(DQN, VecIntrinsicRewardWrapper(envs_for(DQN), **hundred_a_step())), []

    def look(*_):
        betas.append(agent.logger.name_to_value.get("replay/beta"))
        if agent.num_timesteps > 30:  # logging values on a batch, as users' callbacks do, changes no priority
            errors = agent.replay_buffer.sampler.errors.copy()
            agent.q_net(agent.replay_buffer.sample(8).observations)
            assert np.array_equal(agent.replay_buffer.sampler.errors, errors)
        return True

    agent.learn(150, [PrioritizedReplayCallback(), ConvertCallback(look)], log_interval=None)
    assert np.median(agent.replay_buffer.sampler.errors) == approx(101, abs=2)
    assert betas[1:] == approx(0.4 + 0.6 * np.arange(1, 50) / 50)


def test_a_forgotten_callback_is_an_error_on_every_call():
    agent = agent_for(DQN)
    with pytest.raises(RuntimeError, match="PrioritizedReplayCallback"):
        agent.learn(60)
    agent.learn(60, PrioritizedReplayCallback())
    with pytest.raises(RuntimeError, match="PrioritizedReplayCallback"):
        agent.learn(60)


class OwnLoss(DQN):
    def train(self, *args, **kwargs):
        super().train(*args, **kwargs)


@pytest.mark.filterwarnings("ignore:.*n_steps")
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: agent_for(QRDQN), "loss of QRDQN"),
        (lambda: agent_for(TQC), "loss of TQC"),
        (lambda: agent_for(OwnLoss, envs_for(DQN)), "loss of OwnLoss"),
        (lambda: PPO("MlpPolicy", "CartPole-v1"), "loss of PPO"),
        (lambda: agent_for(DQN, replay_buffer_class=None), "replay_buffer_class=PrioritizedReplayBuffer"),
        (lambda: agent_for(DQN, n_steps=3), "n_steps=3"),
        (lambda: agent_for(DQN, optimize_memory_usage=True), "Remove optimize_memory_usage"),
        (lambda: agent_for(DQN, replay_buffer_kwargs={"alfa": 1}), "Did you mean 'alpha'"),
        (lambda: agent_for(DQN, replay_buffer_kwargs={"beta": 2}), "beta=2"),
        (lambda: agent_for(DQN, replay_buffer_kwargs={"variant": "ranked"}), "'proportional' or 'rank'"),
    ],
)
def test_what_cannot_work_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make().learn(60, PrioritizedReplayCallback())
