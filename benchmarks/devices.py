"""The default device against the CPU, in wall time: one fit, and the whole cost of a transition."""

import argparse
import time

import numpy as np
from playback import ACTIONS, SB3VecEnv

from surprise_wrappers import VecIntrinsicRewardWrapper


def timings(size, num_envs, device):
    """Milliseconds for the step that holds the fit, and microseconds a transition."""
    envs = VecIntrinsicRewardWrapper(SB3VecEnv(size, num_envs), device=device, train_freq=5120, seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (num_envs, *ACTIONS.shape))
    envs.reset()
    stamps = [time.perf_counter()]
    for _ in range(4 * 5120 // num_envs):
        envs.step(actions)
        stamps.append(time.perf_counter())
    rounds = np.diff(stamps).reshape(4, -1)[1:]  # the first is the warm-up
    return np.median(rounds[:, -1]) * 1e3, np.median(rounds.mean(1)) / num_envs * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=["4", "128", "376", "image"])
    print("| Observation | Envs | Fit on cpu, ms | on auto | Transition on cpu, µs | on auto |\n" + "|---" * 6 + "|")
    for size in parser.parse_args().sizes:
        for num_envs in (1, 64, 1024):
            pairs = zip(*(timings(size, num_envs, device) for device in ("cpu", "auto")), strict=True)
            print(f"| {size} | {num_envs} |", " | ".join(f"{x:.1f}" for pair in pairs for x in pair), "|", flush=True)


if __name__ == "__main__":
    main()
