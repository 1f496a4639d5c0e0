"""The time to score one batch on each path, which is what the crossovers in models/formula.py rest on."""

import argparse
import math
import timeit
from unittest import mock

import numpy as np
from gymnasium.spaces import Box

from surprise_wrappers import IntrinsicReward
from surprise_wrappers.models import formula
from surprise_wrappers.support.arrays import to_device, to_host


def microseconds(size, count, path, device):
    rng, fitted_on = np.random.default_rng(0), 1024
    spaces = (Box(-np.inf, np.inf, (width,)) for width in (size, 6))
    reward = IntrinsicReward(*spaces, fitted_on, bonus="surprisal", device=device, train_freq=fitted_on)
    with mock.patch.multiple(formula, TAPE_ROWS=10**9 * (path == "tape"), GPU_WORK=math.inf):
        reward.step(*(rng.normal(size=(fitted_on, width)) for width in (size, 6, size)), *np.zeros((3, fitted_on)))
        surprisal, place = reward.context.model.measure("surprisal"), reward.context.device
        rows, number = rng.standard_normal((count, 2 * size + 6), np.float32), max(3, 1000 // count)
        if path == "torch":
            score = lambda: to_host(surprisal(to_device(rows, place)))  # noqa: E731
        else:
            score = surprisal.bind(rows, np.empty(count, np.float32))
        return min(timeit.repeat(score, number=number, repeat=5)) / number * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    print(f"| Observation | Envs | Tape, µs | NumPy | torch on {device} |\n|---|---|---|---|---|")
    for size in (4, 20, 128, 376):
        for count in (1, 8, 32, 64, 256, 1024, 4096):
            times = " | ".join(f"{microseconds(size, count, path, device):.1f}" for path in ("tape", "numpy", "torch"))
            print(f"| {size} | {count} | {times} |", flush=True)


if __name__ == "__main__":
    main()
