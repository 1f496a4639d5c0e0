"""The suite's figures in docs/results.md. Each arm has a table of runs, and a run in it is not repeated."""

import argparse
from collections import Counter
from itertools import groupby
from pathlib import Path

import pandas as pd

from surprise_wrappers.experiments import bench, scoreboard, scores, suite
from surprise_wrappers.experiments.execution import plain_console
from surprise_wrappers.experiments.tables import write_csv

TABLES, RUNS = Path("benchmarks/results/suite"), Path("runs/suite")
OTHERS = "surprisal", "learning_progress", "prediction_error", "rnd", "icm", "disagreement"
OTHERS += "e3b", "noveld", "ride", "re3", "pseudo_counts", "ngu"
PEERS = {f"RLeXplore-{method}": ["suite"] for method in ("RND", "E3B")}
PEERS |= {f"RLeXplore-{method}": ["small"] for method in ("RIDE", "RE3", "PseudoCounts", "NGU")}
WEIGHTS = 0.001, 0.01, 0.1
SEEDS = {"auto": 5}  # and 3 for the other arms
ENCODERS = "random", "inverse_dynamics"
# Each arm's tasks. After a colon comes another agent, an encoder or a habit.
ARMS = {
    "none": ["suite", "set-aside"],
    "auto": ["suite", "set-aside"],
    **PEERS,
    **{bonus: ["small"] for bonus in OTHERS},
    **{f"{bonus}:{agent}": ["small"] for agent in ("stock", "wide") for bonus in ("none", "auto")},
    **{f"{bonus}:dqn": ["MountainCar", "DeepSea", "NoisyRooms", "CrowdedRooms"] for bonus in ("none", "auto")},
    **{f"auto:{encoder}": ["pixels"] for encoder in ENCODERS},
    **{f"auto:{habit}": ["Puck", "Hanoi", "NoisyRooms"] for habit in suite.HABITS},
}


def read(path):
    return pd.read_csv(path) if path.exists() else pd.DataFrame(columns=["task"])


def complete(arm, path, tasks, seeds, first_seed=0, **settings):
    """Add the missing runs to a table, a family at a time, and return it."""
    done = Counter(read(path)["task"])
    missing = [task for task in tasks if done[task.name] < seeds]
    for (_, had), members in groupby(missing, lambda task: (task.family, done[task.name])):
        family = list(members)
        out, rest = RUNS / path.stem / family[0].name, {"first_seed": first_seed + had, "seeds": seeds - had}
        result = bench(tasks=[task.env for task in family], out=out, device="cpu", **rest, **settings)
        if result.failures or result.skipped:
            raise SystemExit(f"{arm} has failed or skipped runs. See {out / 'report.html'}")
        rows = result.runs.drop(columns="run").assign(arm=arm)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_csv(pd.concat([read(path), rows]) if path.exists() else rows, path)
    return read(path)


def peer_settings(peer, beta):
    callback = {"peers.RLeXplore": {"method": peer.removeprefix("RLeXplore-"), "beta": beta}}
    return {"bonus": "none", "hyperparams": {"callback": [callback]}}


def best_weight(peer, workers):
    def score(beta):
        path, settings = TABLES / "weights" / f"{peer}-{beta}.csv", peer_settings(peer, beta)
        runs = complete(peer, path, suite.select(["small"]), seeds=1, first_seed=100, workers=workers, **settings)
        return runs["score"].mean()

    return max(WEIGHTS, key=score)


def path_of(arm):
    return TABLES / f"{arm.replace(':', '-')}.csv"


def run(arm, tasks, workers):
    bonus, _, variant = arm.partition(":")
    settings = peer_settings(arm, best_weight(arm, workers)) if arm in PEERS else {"bonus": bonus}
    if variant in ENCODERS:
        settings["options"] = {"encoder": variant}
    elif variant:
        settings["agent" if variant in suite.AGENTS else "habit"] = variant
    complete(arm, path_of(arm), tasks, SEEDS.get(arm, 3), workers=workers, **settings)


def show(arms, tasks):
    runs = pd.concat(pd.read_csv(path_of(arm)) for arm in arms)
    order = pd.DataFrame({"task": [task.name for task in tasks]})
    runs = order.merge(runs)[runs.columns]
    shared_seeds = runs.groupby(["arm", "task"]).size().groupby("arm").min()  # that all of an arm's tasks have
    runs = runs[runs["seed"] < runs["arm"].map(shared_seeds)]
    summary = scores.summary_table(runs)
    scoreboard.print_tables(runs, summary, [], plain_console())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--tasks", nargs="+", default=["suite", "set-aside"])
    parser.add_argument("--workers", type=int)
    parser.add_argument("--show", action="store_true", help="run nothing, and show what the tables hold")
    args = parser.parse_args()
    tasks = suite.select(args.tasks)
    for arm in [] if args.show else args.arms:
        run(arm, [task for task in suite.select(ARMS[arm]) if task in tasks], args.workers)
    show([arm for arm in args.arms if path_of(arm).exists()], tasks)


if __name__ == "__main__":
    main()
