"""The manual's pictures: the tutorial's own, what each part of the default pays, and the suite's heat map."""

import argparse
import re
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from gymnasium.spaces import Box

from surprise_wrappers import IntrinsicReward
from surprise_wrappers.experiments import suite

IMAGES = Path("docs/images")
ARMS = {
    "none": "No bonus",
    "RLeXplore-E3B": "RLeXplore's E3B",
    "RLeXplore-RND": "RLeXplore's RND",
    "auto": "Our default",
}
PARTS = {"novelty": "Novelty", "frontier": "The frontier", "action_surprisal": "The action's surprisal"}
LOW, HIGH = np.array([0, 0]), np.array([np.inf, 30])  # a hall that is open to the right


def tutorial():
    code = "".join(re.findall(r"```python\n(.*?)```", Path("docs/tutorial.md").read_text(), re.S))
    with tempfile.TemporaryDirectory() as folder:
        with chdir(folder):
            exec(code, {})
        shutil.copy(Path(folder, "warehouse.png"), IMAGES)


def wander(rewards, count):
    """A point that starts at the left wall and leans to the right. Returns every place that it has been in."""
    rng, places, no = np.random.default_rng(0), [], np.zeros(count, bool)
    for t in range(3000):
        obs = np.tile([2.0, 15.0], (count, 1)) if t % 100 == 0 else places[-1]
        actions = rng.normal([0.3, 0], 0.8, (count, 2))
        places.append((obs + actions).clip(LOW, HIGH))
        for reward in rewards:
            reward.step(obs, actions, places[-1], no, no, no | (t % 100 == 99))
    return np.concatenate(places)


def parts():
    plane = Box(-np.inf, np.inf, (2,))
    rewards = {part: IntrinsicReward(plane, plane, 10, bonus=part, eta=1, seed=0, device="cpu") for part in PARTS}
    places = wander(rewards.values(), 10)
    figure, (data, *panels) = plt.subplots(1, 4, figsize=(12, 2.9), layout="constrained")
    data.plot(*places[::5].T, ".", color="dimgrey", markersize=1.5)
    data.set(title="Where the agent has been", xlim=(0, 60), ylim=(0, 30), xlabel="x", ylabel="y")
    for panel, (part, title) in zip(panels, PARTS.items(), strict=True):
        of_actions = part == "action_surprisal"
        extent = (-2.5, 2.5, -2.5, 2.5) if of_actions else (0, 60, 0, 30)
        grid = np.stack(np.meshgrid(np.linspace(*extent[:2], 200), np.linspace(*extent[2:], 100)), 2).reshape(-1, 2)
        obs, actions = (0 * grid + 15, grid) if of_actions else (grid - 0.3, 0 * grid + 0.3)
        paid = rewards[part].score(obs, actions, obs + actions).reshape(100, 200)
        image = panel.imshow(paid, "RdBu_r", vmin=-4, vmax=4, extent=extent, origin="lower", aspect="auto")
        panel.set(
            title=title, xlabel="The push in x" if of_actions else "x", ylabel="The push in y" if of_actions else "y"
        )
    figure.colorbar(image, label="Bonus / eta")
    figure.savefig(IMAGES / "parts.png")


def heat_map():
    runs = pd.concat(pd.read_csv(f"benchmarks/results/suite/{arm}.csv") for arm in ARMS)
    tasks = suite.TASKS
    scores = runs.pivot_table("score", "arm", "task").reindex(index=list(ARMS), columns=[task.name for task in tasks])
    figure, axes = plt.subplots(figsize=(14, 3.4), layout="constrained")
    axes.imshow(scores, "Blues", vmin=0, vmax=1.15, aspect="auto")
    for (arm, task), score in np.ndenumerate(scores):
        text = "" if np.isnan(score) else f"{score:.2f}".replace("0.00", "0").replace("1.00", "1").replace("0.", ".")
        axes.text(task, arm, text, ha="center", va="center", size=9, color="white" if score > 0.6 else "black")
    groups = ["set aside" if "set-aside" in task.groups else task.family for task in tasks]
    for group in dict.fromkeys(groups):
        first, count = groups.index(group), groups.count(group)
        axes.axvline(first - 0.5, color="white", linewidth=3)
        axes.text(first + (count - 1) / 2, -0.62 - 0.3 * (count == 1), group, ha="center", size=9, color="dimgrey")
    names = [task.name.rpartition("-v")[0].removeprefix("MiniGrid-") for task in tasks]
    axes.set_xticks(range(len(tasks)), names, rotation=55, ha="right", rotation_mode="anchor", size=9)
    axes.set_yticks(range(len(ARMS)), ARMS.values())
    axes.set_frame_on(False)
    figure.savefig(IMAGES / "suite.png")


if __name__ == "__main__":
    pictures = {picture.__name__: picture for picture in (tutorial, parts, heat_map)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=pictures)
    for name in parser.parse_args().names or pictures:
        pictures[name]()
