"""The bonus's cost per transition beside RLeXplore's RND and ICM: recording, scoring and fitting.

Run it with ``make benchmark``, which fetches RLeXplore. The clock is CPU time on one thread, or
wall time where a GPU is timed.
"""

import argparse
import statistics
import time
from functools import partial

import numpy as np
import torch
from playback import ACTIONS, EPISODE, TRANSITIONS, GymVectorEnv, stepper

import surprise_wrappers
from benchmarks.learning.peers import make_peer

PEER_IMAGES = 1024  # the peer holds a whole rollout as floats


def ours(kind, size, num_envs, **options):
    """Jobs that step the bare and the wrapped env."""
    return [stepper(package, kind, size, num_envs, **options) for package in (None, surprise_wrappers)]


def peer(method, size, num_envs, device):
    envs = GymVectorEnv(size, num_envs)
    reward = make_peer(method, envs, device=device)
    steps = (PEER_IMAGES if size == "image" else TRANSITIONS) // num_envs
    frames = envs.frames[np.arange(steps + 1) % len(envs.frames)]
    ends = torch.as_tensor(envs.ends[np.arange(steps) % min(steps, EPISODE)]).float()
    ends[-1] = steps < EPISODE  # or else the same short rollout would never end most episodes
    rest = torch.rand(steps, num_envs, *ACTIONS.shape), *torch.zeros(2, steps, num_envs), ends
    names = "observations", "actions", "rewards", "terminateds", "truncateds", "next_observations"

    def rollout():
        obs = torch.as_tensor(frames, device=device).float()
        columns = obs[:-1], *(column.to(device) for column in rest), obs[1:]
        for step in zip(*columns, strict=True):
            reward.watch(*step)
        reward.compute(dict(zip(names, columns, strict=True)), sync=True).cpu()
        return steps * num_envs

    return [lambda: None, rollout]


def microseconds(subject, clock, repeats):
    """The median, after a warm-up, of what the second job takes beyond the first."""
    (bare, full), extras = subject, []
    for _ in range(1 + repeats):
        start = clock()
        bare()
        middle = clock()
        transitions = full()
        extras.append(clock() - middle - (middle - start))
    return statistics.median(extras[1:]) / transitions * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=["4", "20", "128", "376", "image"])
    parser.add_argument("--envs", nargs="+", type=int, default=[1, 8, 64, 1024])
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    clock = time.process_time if args.device == "cpu" else time.perf_counter
    print("| Observation | Envs | Default | Surprisal | Learning progress | RND | ICM | Ratio to RND | Ratio to ICM |")
    print("|---" * 9 + "|")
    for size in args.sizes:
        measure = partial(microseconds, clock=clock, repeats=1 if size == "image" else 7)
        for num_envs in args.envs:
            kinds = ["vec", "vector", "single"][: 3 if num_envs == 1 else 2]
            costs = [
                [measure(ours(kind, size, num_envs, bonus=bonus, device=args.device)) for kind in kinds]
                for bonus in ("auto", "surprisal", "learning_progress")
            ]
            peers = [measure(peer(method, size, num_envs, args.device)) for method in ("RND", "ICM")]
            cells = [" / ".join(f"{cost:.1f}" for cost in row) for row in costs]
            cells += [f"{cost:.1f}" for cost in peers]
            cells += [", ".join(f"{max(row) / cost:.2f}" for row in costs) for cost in peers]
            print(f"| {size} | {num_envs} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
