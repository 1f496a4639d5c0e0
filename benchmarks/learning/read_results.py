"""The figures of docs/results.md that need more of a run than its row in a CSV file."""

import argparse
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

RUNS = Path("runs/results")


def runs(*patterns):
    for table in sorted(table for pattern in patterns for table in RUNS.glob(f"{pattern}/runs.csv")):
        for run in pd.read_csv(table).itertuples():
            folder = table.parent / "runs" / run.run
            yield table.parent.name, run, folder, json.loads((folder / "result.json").read_text())


def early_returns():
    """As if the run had been as short as an ablation."""
    for name, run, _, result in runs("cheetah"):
        steps, returns = np.array(result["episodes"]).T
        late = (steps > 240_000) & (steps <= 300_000)
        yield {"table": name, "arm": run.arm, "seed": run.seed, "return_at_300k": returns[late].mean()}


def watching():
    """A pixel averages a half while the agent watches, so its mean over the run gives the share of such steps."""
    for name, run, folder, result in runs("noisy-tv-*"):
        pixels = pickle.loads(next(folder.rglob("vecnormalize.pkl")).read_bytes()).obs_rms.mean[1:]
        early, *_, late = np.reshape(result["bonus"], (5, -1)).mean(1)
        sizes = {"bonus_in_first_fifth": early, "bonus_in_last_fifth": late}
        yield {"table": name, "arm": run.arm, "seed": run.seed, "watching": 2 * pixels.mean(), **sizes}


def late_lengths():
    """The steps of the last fifth over the episodes that ended in it."""
    for name, run, _, result in runs("lengths"):
        ended = sum(step > 0.8 * run.steps for step, _ in result["episodes"])
        yield {"table": name, "arm": run.arm, "seed": run.seed, "steps_an_episode": run.steps / 5 / ended}


if __name__ == "__main__":
    readers = {reader.__name__: reader for reader in (early_returns, watching, late_lengths)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=readers)
    for rows in map(readers.get, parser.parse_args().names or readers):
        table = pd.DataFrame(rows())
        table.to_csv(f"benchmarks/results/{rows.__name__.replace('_', '-')}.csv", index=False, float_format="%.6g")
        print(table.groupby(["table", "arm"]).median().drop(columns="seed").to_string())
