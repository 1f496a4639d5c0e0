"""The time to score one batch on each path, which is what the crossovers in dynamics/model.py rest on."""

import argparse
import math
import timeit

import numpy as np

from surprise_wrappers.options import Settings
from surprise_wrappers.encoding.transitions import Layout, Transitions

# The most rows that the tape takes, and the most that the host takes.
PATHS = {"tape": (math.inf, math.inf), "NumPy": (0, math.inf), "torch": (0, 0)}


def microseconds(size, num_envs, limits, device):
    layout = Layout(size, 6)
    core = Curiosity(
        Settings.parse({"bonus": "surprisal", "device": device, "train_freq": 1024}),
        layout,
        np.dtype(np.float32),
        num_envs,
    )
    core.architecture.tape_rows, core.architecture.host_rows = limits
    rows = np.random.default_rng(0).standard_normal((max(1024, num_envs), layout.width), np.float32)
    core.observe(Transitions(layout, rows[:1024]))
    batch, number = Transitions(layout, rows[:num_envs]), max(2, 1000 // num_envs)
    return min(timeit.repeat(lambda: core.score(batch), number=number, repeat=5)) / number * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    print(f"| Observation | Envs | Tape, µs | NumPy | torch on {device} |\n|---|---|---|---|---|")
    for size in (4, 20, 128, 376):
        for num_envs in (1, 8, 16, 32, 64, 256, 1024, 4096):
            times = " | ".join(f"{microseconds(size, num_envs, limits, device):.1f}" for limits in PATHS.values())
            print(f"| {size} | {num_envs} | {times} |", flush=True)


if __name__ == "__main__":
    main()
