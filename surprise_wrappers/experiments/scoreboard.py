"""Writes a benchmark out: terminal tables, CSV files, and one HTML page with a heat map."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from rich.console import Console

from surprise_wrappers.experiments import scores
from surprise_wrappers.experiments.suite import Task, select
from surprise_wrappers.experiments.tables import render, text_table, write_csv

HEADINGS = "Group", "Bonus", "Tasks", "Seeds", "Mean", "Interval", "IQM", "Interval"


def skipping(names: Sequence[str]) -> str:
    absent = [task.name for task in select(names) if not task.installed]
    reasons = {
        'for want of an extra: {}. In the project\'s folder, run: pip install ".[suite]"': absent,
        "because the agent cannot take their actions: {}.": [name for name in names if name not in absent],
    }
    return " ".join(f"Skipped, and in no average, {why.format(', '.join(of))}" for why, of in reasons.items() if of)


def print_tasks(tasks: Sequence[Task]) -> None:
    rows = (
        [
            task.name + " (not installed)" * (not task.installed),
            task.family,
            task.groups[-1],
            f"{task.steps // 1000:,}k",
            "{:g} to {:g}".format(*task.anchors) if task.anchors else "success rate",
        ]
        for task in tasks
    )
    Console().print(text_table(["Task", "Family", "Group", "Steps", "Scored"], rows))


def _notes(runs: pd.DataFrame, skipped: Sequence[str]) -> list[str]:
    table = scores.by_task(runs)
    partial = table.index[table.isna().any(axis=1)].get_level_values("task")
    lacking = f"In no average, because a run is missing or ended no episode late in training: {', '.join(partial)}."
    return [skipping(skipped)] * bool(skipped) + [lacking] * bool(len(partial))


def _figure(score: float) -> str:
    return "n/a" if np.isnan(score) else f"{score:.2f}"


def _summary_rows(summary: pd.DataFrame) -> Iterator[list[str]]:
    for row in summary.to_dict("records"):
        cells = [str(row[key]) for key in ("group", "arm", "tasks", "seeds")]
        for name in scores.MEASURES:
            low, high = row[f"{name}_low"], row[f"{name}_high"]
            cells += [_figure(row[name]), "n/a" if np.isnan(low) else f"{low:.2f} to {high:.2f}"]
        yield cells


def print_tables(runs: pd.DataFrame, summary: pd.DataFrame, skipped: Sequence[str], console: Console) -> None:
    table = scores.by_task(runs).droplevel(["group", "family"])
    console.print(text_table(["Task", *table.columns], ([task, *map(_figure, row)] for task, row in table.iterrows())))
    console.print(text_table(HEADINGS, _summary_rows(summary)))
    for note in _notes(runs, skipped):
        console.print(note)


def _cell(score: float, seeds: Sequence[float] = ()) -> dict[str, Any]:
    colour = to_hex(colormaps["Blues"](0.85 * np.nan_to_num(score)))
    return {"text": _figure(score), "colour": colour, "dark": score > 0.7, "seeds": ", ".join(map(_figure, seeds))}


def write(
    out: Path,
    runs: pd.DataFrame,
    summary: pd.DataFrame,
    skipped: Sequence[str],
    failures: Mapping[str, str],
    command: str,
) -> None:
    write_csv(runs, out / "runs.csv")
    write_csv(summary, out / "summary.csv")
    table, seeds = scores.by_task(runs), runs.groupby(["task", "arm"])["score"].agg(list)
    groups: dict[str, list[dict[str, Any]]] = {}
    for (group, family), own in table.groupby(["group", "family"], sort=False):
        rows = [
            (task, [_cell(score, seeds.get((task, arm), ())) for arm, score in row.items()])
            for task, row in own.droplevel(["group", "family"]).iterrows()
        ]
        groups.setdefault(group, []).append({"name": family, "rows": rows, "mean": map(_cell, own.dropna().mean())})
    render(
        "scoreboard.html",
        out / "report.html",
        command=command,
        notes=_notes(runs, skipped),
        failures=failures,
        headings=HEADINGS,
        rows=list(_summary_rows(summary)),
        arms=list(table.columns),
        groups=groups,
    )
