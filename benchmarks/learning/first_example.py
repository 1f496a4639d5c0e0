"""The README's first example on ten seeds, as printed and without its wrapper."""

import argparse
import time
from pathlib import Path

import numpy as np


def run(seed, wrapped):
    """The share of the last 100 episodes with a positive return, and the CPU seconds."""
    code = Path("README.md").read_text().split("```python")[1].split("```")[0].replace("verbose=1", f"seed={seed}")
    start, names = time.process_time(), {}
    exec(code if wrapped else code.replace("IntrinsicRewardWrapper(", "("), names)
    return np.mean([episode["r"] > 0 for episode in names["agent"].ep_info_buffer]), round(time.process_time() - start)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(10))
    print("seed,with_bonus,seconds,without")
    for seed in parser.parse_args().seeds:
        print(seed, *run(seed, True), run(seed, False)[0], sep=",", flush=True)
