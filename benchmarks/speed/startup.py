"""What starting costs: the first bonus in a new install, and ``compare`` beyond its runs."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIRST_BONUS = """
import time, gymnasium, torch
start = time.perf_counter()
from surprise_wrappers import IntrinsicRewardWrapper
env = IntrinsicRewardWrapper(gymnasium.make("MountainCar-v0"), device="cpu")
env.reset(seed=0)
while not (step := env.step(1))[4]["intrinsic_reward"]:
    if step[3]:
        env.reset()
print(f"{time.perf_counter() - start:.1f}", end="")
"""
WORKERS = 2
COMPARE = f"compare --env MountainCar-v0 --bonus none auto --seeds 4 --steps 100000 --workers {WORKERS} --out"


def python(*arguments, **variables):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | variables, check=True, capture_output=True, text=True).stdout


def main():
    with tempfile.TemporaryDirectory() as folder:
        first, later = (python("-c", FIRST_BONUS, NUMBA_CACHE_DIR=folder) for _ in range(2))
        print(f"The first bonus comes after {first} s, and after {later} s once Numba's cache is filled.")
        start = time.perf_counter()
        python("-m", "surprise_wrappers", *COMPARE.split(), folder)
        whole = time.perf_counter() - start
        runs = [json.loads(path.read_text())["seconds"] for path in Path(folder).glob("runs/*/result.json")]
        ratio = whole * WORKERS / sum(runs)
        print(
            f"compare takes {whole:.0f} s for {len(runs)} runs of {sum(runs) / len(runs):.0f} s: {ratio:.2f} of theirs."
        )


if __name__ == "__main__":
    main()
