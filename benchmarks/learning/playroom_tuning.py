"""Searches one grid for both learners of the monkey task, on seeds that the experiment does not report."""

import copy
import itertools
import statistics

from surprise_wrappers import OptionLearner
from surprise_wrappers.experiments.playroom import PLAYROOM, learn_task

GRID = {
    "learning_rate": [0.03, 0.1, 0.3, 0.7, 1],
    "epsilon": [0.02, 0.1, 0.25],
    "initial_value": [0, 0.01, 0.05, 0.2, 1],
}
GAMMAS = [0.9, 0.97, 0.99]  # for the flat learner alone: skills keep the discount of their play
SEEDS, PLAY, FINALISTS = range(100, 107), 300_000, 8


def search(name, grid, steps_needed):
    """Every setting on two seeds, and the best few on five more. A run is cut at twice the best so far."""
    candidates, best = [], 400_000
    for values in itertools.product(*grid.values()):
        options = dict(zip(grid, values, strict=True))
        score = steps_needed(SEEDS[0], options, 2 * best)
        if score <= 2 * best:
            score = (score + min(steps_needed(SEEDS[1], options, 2 * best), 2 * best)) / 2
            candidates.append((score, options))
            best = min(best, score)
    for _, options in sorted(candidates, key=lambda candidate: candidate[0])[:FINALISTS]:
        print(name, options, statistics.median(steps_needed(seed, options, 4 * best) for seed in SEEDS[2:]), flush=True)


def main():
    players = {seed: OptionLearner(PLAYROOM, seed=seed).learn(PLAY) for seed in SEEDS}
    search("after play", GRID, lambda seed, *rest: learn_task(copy.deepcopy(players[seed]), seed, *rest).learned_at())
    grid = {name: values[::-1] for name, values in GRID.items()} | {"gamma": GAMMAS}  # likely winners first
    search("flat", grid, lambda seed, *rest: learn_task(None, seed, *rest).learned_at())


if __name__ == "__main__":
    main()
