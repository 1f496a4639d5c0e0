"""Prioritized replay under unmodified SB3 agents."""

import copy

import numpy as np
import pytest
import torch
from helpers import agent_for, envs_for, hundred_a_step
from pytest import approx
from sb3_contrib import QRDQN, TQC
from sb3_contrib.common.utils import quantile_huber_loss
from stable_baselines3 import DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.buffers import NStepReplayBuffer
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.vec_env import VecNormalize
from torch.nn.functional import smooth_l1_loss

from surprise_wrappers import PrioritizedReplayCallback, VecIntrinsicRewardWrapper


def quantile_losses(agent, policy, batch, seen):
    """Each transition's own loss from sb3-contrib's function, and its error."""
    if isinstance(agent, QRDQN):
        rows, following = torch.arange(16), policy.quantile_net_target(batch.next_observations)
        values = policy.quantile_net(batch.observations)[rows, :, batch.actions[:, 0]]
        following = following[rows, :, following.mean(1).argmax(1)]
    else:
        values = policy.critic(batch.observations, batch.actions)
        following = policy.critic_target(batch.next_observations, seen["next_actions"]).flatten(1).sort().values
        following = following[:, :-4] - seen["temperature"] * seen["log_prob"][:, None]
    targets = (batch.rewards + discounts(agent, batch) * (1 - batch.dones) * following).detach()
    errors = (values.mean(-1).view(16, -1) - targets.mean(1, True)).abs().mean(1).detach()
    pairs = zip(values.split(1), (targets if isinstance(agent, QRDQN) else targets[:, None]).split(1), strict=True)
    return errors, torch.stack([quantile_huber_loss(*pair, None, isinstance(agent, QRDQN)) for pair in pairs])


def discounts(agent, batch):
    return agent.gamma if batch.discounts is None else batch.discounts


def errors_and_loss(agent, policy, batch, weights, seen):
    """The loss as one would write it with weights, on a copy of the networks from before the step."""
    if isinstance(agent, QRDQN | TQC):
        errors, losses = quantile_losses(agent, policy, batch, seen)
        return errors, (weights[:, 0] * losses).mean()
    if isinstance(agent, DQN):
        values = [policy.q_net(batch.observations).gather(1, batch.actions)]
        following = policy.q_net_target(batch.next_observations).max(1, keepdim=True).values
    else:
        values = policy.critic(batch.observations, batch.actions)
        following = torch.minimum(*policy.critic_target(batch.next_observations, seen["next_actions"]))
        if isinstance(agent, SAC):
            following = following - 0.2 * seen["log_prob"][:, None]
    targets = (batch.rewards + discounts(agent, batch) * (1 - batch.dones) * following).detach()
    if isinstance(agent, DQN):
        loss = (weights * smooth_l1_loss(values[0], targets, reduction="none")).mean()
    else:
        loss = sum((weights * (value - targets) ** 2).mean() for value in values) / (2 if isinstance(agent, SAC) else 1)
    return torch.stack([(value - targets).abs() for value in values]).mean(0)[:, 0].detach(), loss


@pytest.mark.parametrize(("dicts", "n_steps"), [(False, 1), (True, 3)])
@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        (DQN, {"max_grad_norm": 1e9}),
        (QRDQN, {}),
        (SAC, {"ent_coef": 0.2}),
        (TQC, {"learning_rate": 0.01}),
        (TQC, {"ent_coef": 0.2, "use_sde": True}),
        (TD3, {"policy_delay": 1}),
    ],
)
def test_the_gradient_is_that_of_the_weighted_loss(algorithm, options, dicts, n_steps):
    options = {**options, "replay_buffer_kwargs": {"n_steps": n_steps}}
    envs = VecNormalize(envs_for(algorithm, dicts), norm_obs_keys=["state"] if dicts else None)
    agent = agent_for(algorithm, envs, **options).learn(150, PrioritizedReplayCallback())
    buffer, seen, before = agent.replay_buffer, {}, copy.deepcopy(agent.policy.state_dict())
    buffer.rewards *= np.linspace(0, 30, 3)  # errors on both sides of the Huber loss's bend
    callback = PrioritizedReplayCallback()
    callback.init_callback(agent)
    callback.on_training_start({}, {})

    name = {DQN: "q_net", QRDQN: "quantile_net"}.get(algorithm, "critic")
    trained, optimizer = getattr(agent, name), (agent.critic if name == "critic" else agent.policy).optimizer
    seen["temperature"] = 0.2 if getattr(agent, "log_ent_coef", None) is None else agent.log_ent_coef.exp().item()
    optimizer.register_step_pre_hook(lambda *_: seen.update(grads=[p.grad.clone() for p in trained.parameters()]))

    def note_log_prob(obs):  # the last call is for the next observations
        actions, seen["log_prob"] = type(agent.actor).action_log_prob(agent.actor, obs)
        return actions, seen["log_prob"]

    if name == "critic":  # the next actions are random
        agent.critic_target.register_forward_pre_hook(lambda _, inputs: seen.update(next_actions=inputs[1]))
        agent.actor.action_log_prob = note_log_prob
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


@pytest.mark.filterwarnings("ignore:.*n_steps")
@pytest.mark.parametrize("steps", [60, 150])
@pytest.mark.parametrize("options", [{"n_steps": 4}, {"replay_buffer_kwargs": {"n_steps": 4, "gamma": 0.9}}])
def test_n_step_returns_are_sb3s(steps, options):
    envs = VecNormalize(envs_for(DQN))
    buffer = agent_for(DQN, envs, gamma=0.9, **options).learn(steps, PrioritizedReplayCallback()).replay_buffer
    buffer.rewards *= np.random.default_rng(0).normal(0, 50, buffer.rewards.shape)
    reference = NStepReplayBuffer(90, envs.observation_space, envs.action_space, "cpu", 3, n_steps=4, gamma=0.9)
    vars(reference).update({name: vars(buffer)[name] for name in vars(reference).keys() - {"n_steps", "gamma"}})
    rows = np.tile(np.arange(buffer.size()), 10)
    np.random.seed(0)
    theirs = reference._get_samples(rows, envs)
    np.random.seed(0)
    ours = buffer.transitions(3 * rows + np.random.randint(0, 3, len(rows)), envs)
    torch.testing.assert_close(ours, theirs)
    assert len(ours.discounts.unique()) == 4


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
        (lambda: agent_for(OwnLoss, envs_for(DQN)), "loss of OwnLoss"),
        (lambda: PPO("MlpPolicy", "CartPole-v1"), "loss of PPO"),
        (lambda: agent_for(DQN, replay_buffer_class=None), "replay_buffer_class=PrioritizedReplayBuffer"),
        (lambda: agent_for(DQN, n_steps=3, replay_buffer_kwargs={"n_steps": 2}), "n_steps=3 and its buffer 2"),
        (lambda: agent_for(DQN, replay_buffer_kwargs={"n_steps": 2, "gamma": 0.5}), "gamma=0.99 and its buffer 0.5"),
        (lambda: agent_for(DQN, optimize_memory_usage=True), "Remove optimize_memory_usage"),
        (lambda: agent_for(DQN, replay_buffer_kwargs={"alfa": 1}), "Did you mean 'alpha'"),
        (lambda: agent_for(DQN, replay_buffer_kwargs={"beta": 2}), "beta=2"),
        (lambda: agent_for(DQN, replay_buffer_kwargs={"variant": "ranked"}), "'proportional' or 'rank'"),
    ],
)
def test_what_cannot_work_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make().learn(60, PrioritizedReplayCallback())
