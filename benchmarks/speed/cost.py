"""The cost of a transition through each way in, beside other libraries' bonuses: recording, scoring and fitting.

Run it with ``make benchmark``, which fetches them. The clock is CPU time on one thread, or wall time with a GPU.
"""

import argparse
import time

import numpy as np
import torch
from playback import stepper
from rivals import rlexplore, rsl_rl

import surprise_wrappers
from surprise_wrappers.bonuses.registry import BONUSES

WAYS = {"vec": "VecEnv", "vector": "Vector env", "single": "Single env", "arrays": "Arrays", "tensors": "Tensors"}
COUNTERPARTS = {"icm": "ICM", "disagreement": "Disagreement", "e3b": "E3B", "ride": "RIDE", "re3": "RE3"}
COUNTERPARTS |= {"pseudo_counts": "PseudoCounts", "ngu": "NGU"}


def ours(kind, size, num_envs, **options):
    """A job with the bonus, and the same without it. Both have got past the first fits."""
    bare, full = (stepper(package, kind, size, num_envs, **options) for package in (None, surprise_wrappers))
    full(), full()
    return full, bare


def theirs(job):
    job()
    return job, lambda: None


def microseconds(subjects, rounds, device="cpu"):
    """What each job takes beyond its bare twin. They take turns, and the mean counts work that comes only seldom."""

    def clock():
        if device == "cpu":
            return time.process_time()
        torch.cuda.synchronize()
        return time.perf_counter()

    extras = np.zeros((rounds, len(subjects)))
    for turn, index in np.ndindex(extras.shape):
        (full, bare), start = subjects[index], clock()
        bare()
        middle = clock()
        transitions = full()
        extras[turn, index] = (clock() - middle - (middle - start)) / transitions
    return extras.mean(0) * 1e6


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def cases(args, sizes, counts):
    """Each with its number of rounds."""
    for size in args.sizes or sizes:
        for count in args.envs or counts:
            if size != "image" or count <= 64:
                yield size, count, 1 if size == "image" else 2 if count > 160 else 8


def default(args):
    head("Observation", "Envs", "RLeXplore's RND, µs", *WAYS.values())
    for size, count, rounds in cases(args, ["4", "20", "128", "376", "dict", "image"], [1, 8, 64, 4096]):
        kinds = [kind for kind in WAYS if kind != "single" or count == 1]
        subjects = [ours(kind, size, count, device=args.device) for kind in kinds]
        rnd, *costs = microseconds([theirs(rlexplore("RND", size, count, args.device)), *subjects], rounds, args.device)
        ratios = {kind: f"{cost / rnd:.2f}" for kind, cost in zip(kinds, costs, strict=True)}
        row(size, count, f"{rnd:.0f}", *(ratios.get(kind, "") for kind in WAYS))


def bonuses(args):
    chosen = list(cases(args, ["4", "376"], [1, 64]))
    head("Bonus", "RLeXplore's", *(f"{size} values, {count} env{'s' * (count > 1)}" for size, count, _ in chosen))
    for bonus in [name for name in BONUSES if name not in ("auto", "salient_event")]:
        method, cells = COUNTERPARTS.get(bonus, "RND"), []
        for size, count, _ in chosen:
            pair = (
                ours("vec", size, count, bonus=bonus, device=args.device),
                theirs(rlexplore(method, size, count, args.device)),
            )
            own, other = microseconds(pair, 1 if bonus in COUNTERPARTS else 3, args.device)
            cells.append(f"{own / other:.2f} ({own:.0f} µs)")
        row(f"`{bonus}`", method, *cells)


def simulator(args):
    head("Envs", "The default, µs", "rsl_rl's RND with layers of 48, µs", "With layers of 64 and 64, µs")
    for size, count, rounds in cases(args, ["48"], [4096, 40960]):
        rivals = [theirs(rsl_rl(size, count, args.device, hidden)) for hidden in ([-1], [64, 64])]
        costs = microseconds([ours("tensors", size, count, device=args.device), *rivals], rounds, args.device)
        row(count, *(f"{cost:.3g}" for cost in costs))


def main():
    tables = {table.__name__: table for table in (default, bonuses, simulator)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--sizes", nargs="+", help="numbers of values, dict or image")
    parser.add_argument("--envs", nargs="+", type=int)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    for name in args.tables:
        tables[name](args)


if __name__ == "__main__":
    main()
