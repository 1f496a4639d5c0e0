"""The cost of a transition in this tree, over that at an earlier commit. The two take turns in one process."""

import argparse
import importlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playback import stepper

import surprise_wrappers


def package_at(commit, folder):
    """It is imported under another name."""
    archive = subprocess.run(["git", "archive", commit, "surprise_wrappers"], capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    for path in Path(folder, "surprise_wrappers").rename(Path(folder, "earlier_wrappers")).rglob("*.py"):
        path.write_text(path.read_text().replace("surprise_wrappers", "earlier_wrappers"))
    sys.path.insert(0, folder)
    return importlib.import_module("earlier_wrappers")


def costs(packages, kind, size, num_envs, bonus, rounds):
    """The median microseconds that each package adds to the bare env."""
    jobs = [stepper(package, kind, size, num_envs, bonus=bonus, device="cpu") for package in (None, *packages)]
    seconds = np.zeros((rounds, len(jobs)))
    for turn, index in np.ndindex(seconds.shape):
        start = time.process_time()
        transitions = jobs[index]()
        seconds[turn, index] = time.process_time() - start
    return np.median(seconds[2:, 1:] - seconds[2:, :1], 0) / transitions * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--bonus", nargs="+", default=["auto", "surprisal", "learning_progress"])
    parser.add_argument("--sizes", nargs="+", default=["4", "20", "128", "376", "image"])
    parser.add_argument("--envs", nargs="+", type=int, default=[1, 8, 64, 1024])
    args = parser.parse_args()
    print("| Bonus | Observation | Envs | VecEnv | Vector env | Single env |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        packages = package_at(args.commit, folder), surprise_wrappers
        for bonus, size, count in ((b, s, n) for b in args.bonus for s in args.sizes for n in args.envs):
            kinds, rounds = ["vec", "vector", "single"][: 2 + (count == 1)], 5 if size == "image" or count > 160 else 30
            pairs = (costs(packages, kind, size, count, bonus, rounds) for kind in kinds)
            cells = " | ".join(f"{now:.1f} / {then:.1f} = {now / then:.2f}" for then, now in pairs)
            print(f"| {bonus} | {size} | {count} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
