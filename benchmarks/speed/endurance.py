"""Time per transition and the process's memory over a long run, to show that both level off."""

import argparse
import time

import numpy as np
import psutil
from playback import ACTIONS, SB3VecEnv

from surprise_wrappers import VecIntrinsicRewardWrapper

NUM_ENVS, PARTS = 50, 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="20")
    parser.add_argument("--transitions", type=int, default=10_000_000)
    args = parser.parse_args()
    envs = VecIntrinsicRewardWrapper(SB3VecEnv(args.size, NUM_ENVS), device="cpu", seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (NUM_ENVS, *ACTIONS.shape))
    envs.reset()
    steps = args.transitions // PARTS // NUM_ENVS
    print("| Transitions | In the replay memory | µs a transition | Process, MiB |\n|---|---|---|---|")
    for _ in range(PARTS):
        start = time.process_time()
        for _ in range(steps):
            envs.step(actions)
        cost = (time.process_time() - start) / steps / NUM_ENVS * 1e6
        core, resident = envs.intrinsic_reward, psutil.Process().memory_info().rss / 2**20
        print(f"| {core.transitions_seen:,} | {len(core.history.memory):,} | {cost:.2f} | {resident:.0f} |", flush=True)


if __name__ == "__main__":
    main()
