"""The Blind Cliffwalk experiment of Schaul et al. 2015 (arXiv:1511.05952): how many replays does Q-learning need?"""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from rich.progress import track
from surprise_envs.cliffwalk import move

from surprise_wrappers.experiments.plots import single_axes
from surprise_wrappers.replay.sampler import VARIANTS, PrioritySampler

STEP_SIZE, TOLERANCE = 0.25, 1e-3
LARGEST_N = 16
METHODS = "uniform", *VARIANTS

Transition = tuple[int, int, int, float, bool]  # state, action, next state, reward, ended


def all_transitions(n: int) -> list[Transition]:
    """What playing each of the 2 ** n sequences of actions to its end leaves in the memory."""
    memory = []
    for actions in itertools.product(range(2), repeat=n):
        for state, action in enumerate(actions):
            memory.append((state, action, *move(n, state, action)))
            if memory[-1][-1]:
                break
    return memory


def _uniforms(rng: np.random.Generator) -> Iterator[float]:
    while True:
        yield from rng.random(4096).tolist()


def updates_needed(memory: list[Transition], n: int, method: str, seed: int) -> int:
    """Until the table's mean squared error is under the tolerance. The task is certain, so nothing needs weights."""
    rng, gamma = np.random.default_rng([seed, n]), 1 - 1 / n
    memory = [memory[i] for i in rng.permutation(len(memory))]
    truth = [[gamma ** (n - 1 - state) * (action == state % 2) for action in range(2)] for state in range(n)]
    values = rng.normal(0, 0.1, (n, 2)).tolist()
    squares = float(np.square(np.subtract(values, truth)).sum())
    sampler = None if method == "uniform" else PrioritySampler(len(memory), variant=method)
    if sampler:
        sampler.add(0, len(memory))
    updates, uniforms = 0, _uniforms(rng)
    while squares >= TOLERANCE * 2 * n:
        drawn = sampler.draw(np.array([next(uniforms)]), 0)[0] if sampler else [int(next(uniforms) * len(memory))]
        state, action, next_state, reward, ended = memory[drawn[0]]
        old, true = values[state][action], truth[state][action]
        error = reward + (0 if ended else gamma * max(values[next_state])) - old
        new = values[state][action] = old + STEP_SIZE * error
        squares += (new - true) ** 2 - (old - true) ** 2
        if sampler:
            sampler.update(drawn, [error])
        updates += 1
    return updates


def _plot(runs: pd.DataFrame) -> Figure:
    title = f"Blind Cliffwalk, n = 2 to {runs['n'].max()}: median and range of {runs['seed'].nunique()} seeds"
    figure, axes = single_axes(title, "Transitions in the memory", "Updates to learn the values")
    for method, colour in zip(METHODS, ["0.35", "C0", "C1"], strict=True):
        updates = runs[runs["replay"] == method].groupby("transitions")["updates"]
        axes.plot(updates.median(), "o-", color=colour, label=method, markersize=4)
        axes.fill_between(updates.min().index, updates.min(), updates.max(), color=colour, alpha=0.2, linewidth=0)
    axes.set(xscale="log", yscale="log")
    axes.legend(frameon=False)
    return figure


def cliffwalk(max_n: int, seeds: int, out: Path) -> pd.DataFrame:
    """Write cliffwalk.csv and cliffwalk.png into ``out``, and return the medians by n."""
    if not 2 <= max_n <= LARGEST_N or not 1 <= seeds <= 1000:
        raise ValueError(f"The largest n must be from 2 to {LARGEST_N}, and the seeds from 1 to 1,000.")
    out.mkdir(parents=True, exist_ok=True)
    memories = {n: all_transitions(n) for n in range(2, max_n + 1)}
    rows = [
        (n, len(memories[n]), method, seed, updates_needed(memories[n], n, method, seed))
        for seed, n, method in track(list(itertools.product(range(seeds), memories, METHODS)), "Replaying")
    ]
    runs = pd.DataFrame(rows, columns=["n", "transitions", "replay", "seed", "updates"])
    runs.to_csv(out / "cliffwalk.csv", index=False)
    _plot(runs).savefig(out / "cliffwalk.png")
    medians = runs.pivot_table("updates", "n", "replay", "median")[list(METHODS)]
    return medians.assign(**{f"uniform / {name}": medians["uniform"] / medians[name] for name in VARIANTS})
