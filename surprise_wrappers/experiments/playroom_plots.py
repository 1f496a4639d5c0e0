"""A figure for each of the Playroom's five claims, and one of which skill calls which."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from surprise_envs.playroom import EVENTS

from surprise_wrappers.experiments.plots import single_axes

COLOURS = dict(zip(EVENTS, ["C1", "C8", "C0", "C9", "C2", "C3"], strict=True))
HARDER = {"light": ("music_on", "music_off", "bell", "monkey"), "music": ("bell", "monkey"), "bell": ("monkey",)}
PERIODS = 12


def _legend(axes: Axes) -> None:
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _order(trials: pd.DataFrame) -> Figure:
    figure, axes = single_axes(
        "1. Easy skills come first", "Steps of play", "Share of trials that succeed, mean over seeds"
    )
    for name, colour in COLOURS.items():
        own = trials[(trials["arm"] == "full") & (trials["skill"] == name)]
        axes.plot(own.groupby("step")["success"].mean(), color=colour, label=name)
    axes.set(xscale="log", ylim=(-0.02, 1.02))
    _legend(axes)
    return figure


def _by_period(events: pd.DataFrame, edges: np.ndarray, values: pd.Series, seeds: int) -> np.ndarray:
    """The sum of the values for each 1,000 steps of a seed."""
    return np.histogram(events["step"], edges, weights=values.astype(float))[0] / np.diff(edges) * 1000 / seeds


def _rewards(events: pd.DataFrame, steps: int, seeds: int) -> Figure:
    figure, axes = single_axes(
        "2. Each event's reward rises, then falls", "Steps of play", "Intrinsic reward in 1,000 steps"
    )
    edges = np.geomspace(min(100, steps / 2), steps, 2 * PERIODS)
    for name, colour in COLOURS.items():
        own = events[events["event"] == name]
        axes.plot(edges[1:], _by_period(own, edges, own["reward"], seeds), color=colour, label=name)
    axes.set(xscale="log")
    axes.set_yscale("symlog", linthresh=0.5)
    axes.set_ylim(bottom=0)
    _legend(axes)
    return figure


def _recurrence(events: pd.DataFrame, steps: int, seeds: int) -> Figure:
    figure, axes = single_axes(
        "3. Mastered events recur on the way to harder ones", "Steps of play", "Occurrences in 1,000 steps"
    )
    edges = np.linspace(0, steps, PERIODS + 1)
    for name in ("light_on", "music_on", "bell"):
        own = events[events["event"] == name]
        serving = own["during"].isin(HARDER[name.split("_")[0]])
        axes.plot(edges[1:], _by_period(own, edges, own["step"] > 0, seeds), color=COLOURS[name], label=name)
        axes.plot(
            edges[1:], _by_period(own, edges, serving, seeds), "--", color=COLOURS[name], label="in a harder skill"
        )
    axes.set(ylim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    _legend(axes)
    return figure


def _occurrences(summary: pd.DataFrame) -> Figure:
    figure, axes = single_axes(
        "4. Rewards that each skill took to master", "", "Occurrences of its event, by seed and median"
    )
    for x, (name, colour) in enumerate(COLOURS.items()):
        counts = summary[f"{name} occurrences to master"]
        axes.plot(x + np.linspace(-0.2, 0.2, len(counts)), counts, "o", color=colour, alpha=0.7)
        axes.plot([x - 0.3, x + 0.3], [counts.median()] * 2, color="0.2")
    axes.set_yscale("symlog", linthresh=1)
    axes.set_xticks(range(len(EVENTS)), EVENTS)
    return figure


def _task(cries: pd.DataFrame) -> Figure:
    figure, axes = single_axes(
        "5. The monkey task, for each seed", "Steps on the task, which leave out the play", "Cries so far"
    )
    for learner, colour in [("after play", "C3"), ("flat", "0.35")]:
        for i, (_, run) in enumerate(cries[cries["learner"] == learner].groupby("seed")):
            counts = np.arange(1, len(run) + 1)
            axes.plot(run["step"], counts, color=colour, alpha=0.5, label=None if i else learner)
            axes.plot(
                run["step"][run["learned"]], counts[run["learned"]], "o", color=colour, label=None if i else "learned"
            )
    axes.set_xscale("symlog", linthresh=10)
    _legend(axes)
    return figure


def _calls(calls: pd.DataFrame, seeds: int) -> Figure:
    figure, axes = single_axes("Which skill calls which: steps of play, mean over seeds", "Called", "Calling")
    counts = np.zeros((len(EVENTS), len(EVENTS)))
    for caller, callee, steps, _ in calls.itertuples(index=False):
        counts[EVENTS.index(caller), EVENTS.index(callee)] += steps / seeds
    axes.imshow(counts, cmap="Blues", aspect="auto", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > 0.6 * counts.max() else "black"
        axes.text(column, row, f"{count:,.0f}" * (row != column), ha="center", va="center", color=colour)
    axes.set_xticks(range(len(EVENTS)), EVENTS)
    axes.set_yticks(range(len(EVENTS)), EVENTS)
    axes.grid(False)
    return figure


def figures(
    trials: pd.DataFrame,
    events: pd.DataFrame,
    calls: pd.DataFrame,
    cries: pd.DataFrame,
    summary: pd.DataFrame,
    steps: int,
) -> dict[str, Figure]:
    return {
        "1-order": _order(trials),
        "2-rewards": _rewards(events, steps, len(summary)),
        "3-recurrence": _recurrence(events, steps, len(summary)),
        "4-occurrences": _occurrences(summary),
        "5-task": _task(cries),
        "calls": _calls(calls, len(summary)),
    }
