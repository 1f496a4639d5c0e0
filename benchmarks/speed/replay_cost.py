"""Prioritized replay's cost: a draw and an update beside Tianshou's, and what it adds to DQN's step.

Run it with ``make benchmark``, which fetches Tianshou. The clock is CPU time on one thread.
"""

import statistics
import time

import gymnasium as gym
import numpy as np
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger
from tianshou.data import Batch
from tianshou.data import PrioritizedReplayBuffer as TianshouBuffer

from surprise_wrappers import PrioritizedReplayBuffer, PrioritizedReplayCallback
from surprise_wrappers.replay.sampler import VARIANTS

CALLS, ROUNDS = 300, 9
ENV = gym.make("CartPole-v1")
rng = np.random.default_rng(0)


def errors(*shape):
    return rng.lognormal(-2, 1.5, shape)


def repeated(call, batch):
    updates = errors(CALLS, batch)
    return lambda: [call(new) for new in updates]


def fill(buffer, size):
    buffer.observations[:], buffer.next_observations[:] = rng.normal(size=(2, *buffer.observations.shape))
    buffer.full = True
    if isinstance(buffer, PrioritizedReplayBuffer):
        buffer.sampler.add(0, size)
        buffer.sampler.update(np.arange(size), errors(size))


def ours(variant, size, batch, with_data):
    buffer = PrioritizedReplayBuffer(size, ENV.observation_space, ENV.action_space, "cpu", variant=variant)
    fill(buffer, size)

    def call(new):
        indices, _ = buffer.sampler.draw(np.random.random(batch), 0.5)
        if with_data:
            buffer.transitions(indices)
        buffer.sampler.update(indices, new)

    return repeated(call, batch)


def tianshou(size, batch, with_data):
    buffer, obs = TianshouBuffer(size, alpha=0.6, beta=0.4), np.zeros(4, np.float32)
    buffer.add(Batch(obs=obs, act=0, rew=0.0, terminated=False, truncated=False, obs_next=obs))
    buffer._size = size  # a million calls of add would take minutes
    buffer.obs[:], buffer.obs_next[:] = rng.normal(size=(2, size, 4))
    buffer.update_weight(np.arange(size), errors(size))

    def call(new):
        if with_data:
            _, indices = buffer.sample(batch)
        else:
            buffer.get_weight(indices := buffer.sample_indices(batch))
        buffer.update_weight(indices, new)

    return repeated(call, batch)


def dqn(variant, size, batch):
    """DQN's defaults on a full buffer: each call is four env steps and one gradient step."""
    options = {"replay_buffer_class": PrioritizedReplayBuffer, "replay_buffer_kwargs": {"variant": variant}}
    agent = DQN(
        "MlpPolicy",
        "CartPole-v1",
        buffer_size=size,
        batch_size=batch,
        learning_starts=0,
        device="cpu",
        **(options if variant else {}),
    )
    agent.set_logger(Logger(None, []))
    fill(agent.replay_buffer, size)
    return lambda: agent.learn(4 * CALLS, PrioritizedReplayCallback() if variant else None)


def microseconds(jobs):
    """The jobs take turns, after a round to warm up."""
    times = [[] for _ in jobs]
    for _ in range(1 + ROUNDS):
        for job, taken in zip(jobs, times, strict=True):
            start = time.process_time()
            job()
            taken.append(time.process_time() - start)
    return [statistics.median(taken[1:]) / CALLS * 1e6 for taken in times]


def main():
    print("| Entries | Batch | Indices and weights | With the transitions | DQN, uniform | Added to DQN |")
    print("|---" * 6 + "|")
    for size in (100_000, 1_000_000):
        for batch in (32, 256):
            cells = []
            for with_data in (False, True):
                jobs = [ours(variant, size, batch, with_data) for variant in VARIANTS]
                cells.append(
                    " / ".join(f"{cost:.0f}" for cost in microseconds([*jobs, tianshou(size, batch, with_data)]))
                )
            uniform, *others = microseconds([dqn(variant, size, batch) for variant in (None, *VARIANTS)])
            added = " / ".join(f"{cost / uniform - 1:.0%}" for cost in others)
            print(f"| {size:,} | {batch} | {' | '.join(cells)} | {uniform:.0f} | {added} |", flush=True)


if __name__ == "__main__":
    main()
