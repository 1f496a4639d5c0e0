"""The three wrappers see the true transitions, pay alike, and touch nothing else."""

import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from helpers import KINDS, QUICK, Counter, go_on, hundred_a_step, play, remembered, run
from pytest import approx
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from surprise_wrappers import (
    IntrinsicRewardCallback,
    IntrinsicRewardWrapper,
    VecIntrinsicRewardWrapper,
    vector,
)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize("length", [1, 3])
def test_only_true_transitions_are_learned(kind, truncate, length):
    env, _ = run(kind, [lambda: Counter(length, truncate)], 60, **QUICK)
    assert remembered(env).tolist() == [[t // length, t % length, 1, 0, 1] for t in range(60)]


@pytest.mark.parametrize("kind", KINDS[1:])
def test_envs_that_end_at_different_times(kind):
    options = hundred_a_step()
    env, results = run(kind, [lambda: Counter(2), lambda: Counter(5)], 30, **options)
    assert (remembered(env)[:, 3:] == [0, 1]).all()
    assert np.array_equal(results[1:, :, 2], 100 * results[1:, :, 1])
    for batch in options["bonus"].batches:
        assert np.array_equal(batch.dones, batch.next_obs[:, 1] == np.array([2, 5])[batch.env_indices])
        assert set(batch.rewards) == {1}


def test_a_reset_in_mid_episode():
    env = IntrinsicRewardWrapper(Counter(9))
    for _ in range(2):
        env.reset()
        env.step(0)
    assert remembered(env).tolist() == [[0, 0, 0, 0, 1], [1, 0, 0, 0, 1]]


@pytest.mark.parametrize("bonus", ["surprisal", "learning_progress"])
@pytest.mark.parametrize(("count", "kinds"), [(1, KINDS), (3, KINDS[1:])])
def test_all_wrappers_pay_the_same(bonus, count, kinds):
    makers = [lambda: gym.make("CartPole-v1", max_episode_steps=6)] * count
    first, *others = (run(kind, makers, 80, **QUICK, bonus=bonus, extrinsic_weight=0.5)[1] for kind in kinds)
    assert first[40:, :, 2].all()
    for results in (first, *others):
        assert np.array_equal(results[..., 1:], first[..., 1:])
        assert results[..., 0] == approx(0.5 + results[..., 2], abs=1e-6)


def test_subprocesses_share_one_model():
    makers = [lambda: gym.make("CartPole-v1")] * 2
    apart, together = (run(kind, makers, 50, **QUICK)[1][..., 2] for kind in ("subproc", "vec"))
    assert apart.any() and np.array_equal(apart, together)


def test_a_transition_is_scored_before_it_is_learned():
    learning, frozen = (IntrinsicRewardWrapper(gym.make("Pendulum-v1"), **QUICK) for _ in range(2))
    for env in (learning, frozen):
        play(env, 63)
    frozen.freeze()
    assert go_on(learning, 1) == go_on(frozen, 1) != 0
    assert (learning.intrinsic_reward.fits, frozen.intrinsic_reward.fits) == (2, 1)
    assert go_on(learning, 1) != go_on(frozen, 1)


def test_a_frozen_wrapper_pays_and_learns_nothing():
    env = IntrinsicRewardWrapper(gym.make("Pendulum-v1"), **QUICK)
    play(env, 40)
    env.freeze()
    first = play(env, 70)
    assert first.all() and np.array_equal(first, play(env, 70))
    assert len(remembered(env)) == 40
    check_env(env, skip_render_check=True)
    sb3_check_env(env)
    env.unfreeze()
    assert not np.array_equal(first, play(env, 70))


def test_seeds():
    def paid(env_seed, **options):
        return play(IntrinsicRewardWrapper(Counter(5), **QUICK, **options), 50, env_seed).tolist()

    def start(env_seed, **options):
        env = IntrinsicRewardWrapper(Counter(), **options)
        env.reset(seed=env_seed)
        return env.intrinsic_reward.context.rng.random()

    assert paid(1) == paid(1) != paid(1, seed=2)
    assert start(1, seed=7) == start(2, seed=7)
    assert start(1) != start(2)
    assert start(None) != start(None)


def test_nothing_global_changes():
    def snapshot():
        states = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
        return states, torch.get_num_threads(), torch.is_grad_enabled(), np.geterr()

    before = snapshot()
    assert play(IntrinsicRewardWrapper(gym.make("CartPole-v1"), **QUICK), 70).any()
    assert snapshot() == before


@pytest.mark.parametrize("context", [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")])
def test_the_callers_torch_mode_changes_nothing(context):
    def paid():
        env = gym.wrappers.AddRenderObservation(gym.make("CartPole-v1", render_mode="rgb_array"))
        return play(IntrinsicRewardWrapper(env, **QUICK), 40)

    with context():
        inside = paid()
    assert inside.any() and np.array_equal(inside, paid())


@pytest.mark.parametrize("way", ["single", "vec", "callback"])
def test_with_eta_zero_the_agent_is_unchanged(way):
    def weights(options):
        env, callback = gym.make("Pendulum-v1") if way == "single" else make_vec_env("Pendulum-v1", 2), None
        if options and way == "callback":
            callback = IntrinsicRewardCallback(**options)
        elif options:
            env = (IntrinsicRewardWrapper if way == "single" else VecIntrinsicRewardWrapper)(env, **options)
        agent = PPO("MlpPolicy", env, n_steps=128, n_epochs=1, seed=0).learn(512, callback)
        return agent.policy.parameters_to_vector()

    plain = weights(None)
    assert np.array_equal(weights({**QUICK, "eta": 0}), plain)
    assert not np.array_equal(weights(QUICK), plain)


@pytest.mark.parametrize("kind", ["single", "vec", "vector"])
def test_constructors_leave_the_env_alone_and_take_no_memory(kind):
    inner = Counter()
    if kind == "single":
        env = IntrinsicRewardWrapper(inner)
    elif kind == "vec":
        env = VecIntrinsicRewardWrapper(DummyVecEnv([lambda: inner]))
    else:
        env = vector.IntrinsicRewardWrapper(gym.vector.SyncVectorEnv([lambda: inner]))
    assert inner.obs.tolist() == [-1, 0]
    assert env.intrinsic_reward.history.memory._rows.size == 0


def test_wrapping_twice_is_refused():
    def once():
        return gym.wrappers.TimeLimit(IntrinsicRewardWrapper(Counter()), 5)

    def in_a_vector_env():
        envs = vector.IntrinsicRewardWrapper(gym.vector.SyncVectorEnv([once]))
        envs.reset()
        envs.step(np.array([0]))

    for twice in [
        lambda: IntrinsicRewardWrapper(once()),
        lambda: VecIntrinsicRewardWrapper(DummyVecEnv([once])),
        lambda: VecIntrinsicRewardWrapper(VecIntrinsicRewardWrapper(DummyVecEnv([Counter]))),
        lambda: PPO("MlpPolicy", once()).learn(1, IntrinsicRewardCallback(eta=1)),
        in_a_vector_env,
    ]:
        with pytest.raises(ValueError, match="twice"):
            twice()


def test_outside_vec_normalize_is_refused():
    with pytest.raises(ValueError, match="must go inside VecNormalize"):
        VecIntrinsicRewardWrapper(VecNormalize(DummyVecEnv([Counter])))
