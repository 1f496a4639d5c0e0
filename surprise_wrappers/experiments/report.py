"""Writes a comparison out: terminal tables, CSV files, plots and one HTML page."""

import base64
import pprint
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from surprise_wrappers.experiments import statistics
from surprise_wrappers.experiments.plan import slug
from surprise_wrappers.experiments.plots import learning_curves

HEADINGS = (
    "Bonus",
    "Final return",
    "Interval (coverage)",
    "Against none",
    "Success rate",
    "Found reward",
    "First reward",
)


def _number(value: float) -> str:
    return "n/a" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _cells(row: Mapping[Any, Any]) -> list[str]:
    low, high, found, first = (
        row[key] for key in ("interval_low", "interval_high", "seeds_with_reward", "first_reward_step")
    )
    return [
        row["arm"],
        _number(row["final_return"]),
        "n/a" if np.isnan(low) else f"{_number(low)} to {_number(high)} ({row['interval_coverage']:.0%})",
        row["against_none"],
        "n/a" if np.isnan(row["success_rate"]) else f"{row['success_rate']:.0%}",
        "dense" if np.isnan(found) else f"{found:.0f} of {row['seeds']}",
        "not reached" if np.isinf(first) else _number(first),
    ]


def _title(summary: pd.DataFrame) -> str:
    first = summary.iloc[0]
    return f"{first['env']}, {first['algo'].upper()}"


def print_tables(summary: pd.DataFrame, console: Console) -> None:
    for _, task in summary.groupby(["env", "algo"], sort=False):
        columns = (Column(heading.replace(" ", "\n"), overflow="fold") for heading in HEADINGS)
        title = Text(f"{_title(task)}, {task['steps'].iloc[0]:,} steps")
        table = Table(*columns, title=title, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for row in task.to_dict("records"):
            table.add_row(*map(Text, _cells(row)))
        console.print(table)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    # A spreadsheet would run text that starts like a formula.
    table.replace(r"^([=+\-@])", r"'\1", regex=True).to_csv(path, index=False, float_format="%.8g")


def write(
    out: Path,
    results: statistics.Results,
    runs: pd.DataFrame,
    summary: pd.DataFrame,
    failures: Mapping[str, str],
    command: str,
) -> None:
    _write_csv(summary, out / "summary.csv")
    _write_csv(runs, out / "runs.csv")
    sections = []
    for (env, algo), task in summary.groupby(["env", "algo"], sort=False):
        own = {job: result for job, result in results.items() if (job.spec.id, job.algo) == (env, algo)}
        own_runs = runs[(runs["env"] == env) & (runs["algo"] == algo)]
        png = learning_curves(_title(task), own)
        (out / f"{slug(f'{env}_{algo}')}.png").write_bytes(png)
        by_seed = own_runs.pivot(index="arm", columns="seed", values="final_return").loc[task["arm"]]
        sections.append(
            {
                "title": _title(task),
                "steps": f"{task['steps'].iloc[0]:,}",
                "rows": [_cells(row) for row in task.to_dict("records")],
                "pairs": list(statistics.pairs(own_runs)),
                "png": base64.b64encode(png).decode(),
                "seed_headings": ["Bonus", *(f"Seed {seed}" for seed in by_seed.columns)],
                "seed_rows": [[arm, *map(_number, row)] for arm, row in by_seed.iterrows()],
                "settings": {job.arm: pprint.pformat(job.hyperparams, compact=True) for job in own},
            }
        )
    versions = {", ".join(map(" ".join, result["versions"].items())) for result in results.values()}
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = templates.get_template("report.html").render(
        headings=HEADINGS,
        too_few=statistics.TOO_FEW,
        no_difference=statistics.NO_DIFFERENCE,
        sections=sections,
        failures=failures,
        command=command,
        versions=sorted(versions),
    )
    (out / "report.html").write_text(page, encoding="utf-8")
