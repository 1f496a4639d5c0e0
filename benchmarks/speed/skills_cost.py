"""The option learner's steps a CPU second, env included, and the time for one seed of the Playroom experiment."""

import tempfile
import time
from pathlib import Path

from surprise_wrappers import OptionLearner
from surprise_wrappers.experiments.playroom import PLAYROOM, playroom

STEPS = 300_000


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


if __name__ == "__main__":
    learner = OptionLearner(PLAYROOM, seed=0).learn(1_000)  # compiles
    print(f"{STEPS / seconds(lambda: learner.learn(STEPS)):,.0f} steps a second")
    with tempfile.TemporaryDirectory() as out:
        print(f"{seconds(lambda: playroom(STEPS, range(1), Path(out))):.0f} s a seed")
