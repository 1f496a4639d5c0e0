"""Each thing that internals.py takes from another library is still there, and means what it did."""

import pickle
import types

import gymnasium as gym
import numba
import numpy as np
import pytest
import rl_zoo3.utils
import torch
from helpers import Counter
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecMonitor

from surprise_wrappers import internals


def test_code_without_reference_counts_cannot_make_an_array():
    assert numba.njit(**internals.NO_REFERENCE_COUNTS)(lambda x: x[0])(np.ones(1)) == 1
    with pytest.raises(Exception, match="NRT"):
        numba.njit(**internals.NO_REFERENCE_COUNTS)(lambda x: np.zeros(x))(1)


def test_bind():
    pick = internals.bind(numba.njit(lambda table, at: table[at[1]]), np.arange(9.0), later=(np.zeros(1, int),))
    assert pick(np.arange(9)[::3]) == 3


def test_adam_and_gradients_equal_torchs_public_ones():
    x, shares, unused = torch.linspace(-1, 2, 4), torch.tensor([0.1, 0.2, 0.3, 0.4]), torch.ones(2, requires_grad=True)
    ours, theirs = (torch.ones(4, requires_grad=True) for _ in range(2))
    moments, steps, optimiser = torch.zeros(2, 4), torch.zeros(()), torch.optim.Adam([theirs], lr=0.1)
    for _ in range(5):
        gradient, nothing = internals.gradients((ours - x) ** 2, [ours, unused], shares)
        internals.adam_step(ours.detach(), gradient, *moments, steps, 0.1)
        optimiser.zero_grad()
        ((theirs - x) ** 2 @ shares).backward()
        optimiser.step()
    assert torch.allclose(ours, theirs) and not nothing.any()


def test_the_agents_last_observation_and_progress():
    agent, seen = DQN("MlpPolicy", Counter(99), buffer_size=9, train_freq=1), []
    agent.learn(4, lambda *_: seen.append(internals.training_progress(agent)) or True)
    assert seen == [0, 0.25, 0.5, 0.75] and internals.last_observation(agent).tolist() == [[0, 4]]


def test_pending_seed():
    (envs := DummyVecEnv([Counter] * 2)).seed(7)
    assert internals.pending_seed(envs) == 7


class Spy(gym.Wrapper):
    def reset(self, **arguments):
        self.outside = internals.outer_layers(0)
        return super().reset(**arguments)


def test_inner_and_outer_layers():
    agent = PPO("MlpPolicy", VecFrameStack(DummyVecEnv([lambda: Monitor(Spy(Counter()))]), 2)).learn(0)
    *layers, spy, env = internals.inner_layers(agent.env)
    assert [type(layer) for layer in (*layers, spy, env)] == [VecFrameStack, DummyVecEnv, Monitor, Spy, Counter]
    assert spy.outside == ([spy, *reversed(layers), agent], True)
    spy.reset()
    assert spy.outside == ([spy], False)


def test_built_by_the_zoo(monkeypatch):
    monkeypatch.setattr(internals, "Probe", lambda env: internals.built_by_the_zoo(1), raising=False)
    wrap = rl_zoo3.utils.get_wrapper_class({"env_wrapper": "surprise_wrappers.internals.Probe"})
    assert wrap(None) is True and internals.Probe(None) is False


def test_restart_monitor():
    monitor = Monitor(gym.wrappers.Autoreset(Counter(1)))
    assert not internals.restart_monitor(monitor)
    monitor.reset(), monitor.step(0)
    assert internals.restart_monitor(monitor)
    monitor.env.step(0)
    assert monitor.step(0)[4]["episode"]["l"] == 1


def test_a_vec_wrapper_can_be_pickled(monkeypatch):
    kind = types.new_class("Picklable", (internals.PicklableVecWrapper, VecMonitor))
    kind.__module__ = internals.__name__
    monkeypatch.setattr(internals, "Picklable", kind, raising=False)
    copy = pickle.loads(pickle.dumps(kind(DummyVecEnv([Counter]))))
    assert copy.reset().tolist() == [[0, 0]] and len(copy.envs) == 1
