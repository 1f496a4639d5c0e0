"""Learning curves, and the style of all our figures."""

import io

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from surprise_wrappers.experiments.job import NO_BONUS
from surprise_wrappers.experiments.statistics import Results, curves

LINE_STYLES = "-", "--", ":", "-."  # for when the ten colours run out


def single_axes(title: str, xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7, 4), dpi=100, layout="constrained")
    axes = figure.subplots(subplot_kw={"title": title, "xlabel": xlabel, "ylabel": ylabel})
    _tidy(axes)
    return figure, axes


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def learning_curves(title: str, results: Results) -> bytes:
    """A PNG of each arm's return, coverage and bonus: the median over seeds, between the quartiles."""
    arms: dict[str, list[pd.DataFrame]] = {}
    for job, result in results.items():
        arms.setdefault(job.arm, []).append(curves(result))
    figure = Figure(figsize=(10, 3.6 + 0.25 * (len(arms) // 3)), dpi=100, layout="constrained")
    panels = dict(zip(["return", "coverage", "bonus"], figure.subplots(1, 3, width_ratios=[3, 2, 2]), strict=True))
    coloured = [arm for arm in arms if arm != NO_BONUS]
    for arm, seeds in arms.items():
        index = coloured.index(arm) if arm in coloured else 0
        colour = "0.35" if arm == NO_BONUS else f"C{index % 10}"
        label = f"{arm} ({len(seeds)} seed{'s' * (len(seeds) > 1)})"
        for column, axes in panels.items():
            table = pd.concat([seed[column] for seed in seeds], axis=1)
            low, median, high = (table.quantile(q, axis=1) for q in (0.25, 0.5, 0.75))
            axes.plot(median, color=colour, linestyle=LINE_STYLES[index // 10 % 4], label=label)
            axes.fill_between(table.index, low, high, color=colour, alpha=0.2, linewidth=0)
    for axes, name in zip(
        panels.values(), ["Task return", "Coverage, in cells", "Mean absolute bonus a step"], strict=True
    ):
        axes.set(xlabel="Steps", ylabel=name, xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        _tidy(axes)
    figure.suptitle(f"{title}: median and quartiles over seeds", parse_math=False)
    legend = figure.legend(handles=panels["return"].lines, loc="outside lower center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return png(figure)
