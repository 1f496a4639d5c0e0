"""Writes a comparison out: terminal tables, CSV files, plots and one HTML page."""

import base64
import pprint
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console

from surprise_wrappers.experiments import statistics
from surprise_wrappers.experiments.explain import sentences
from surprise_wrappers.experiments.job import NO_BONUS, Job, RunStore
from surprise_wrappers.experiments.maps import Visits, visit_maps
from surprise_wrappers.experiments.plan import slug
from surprise_wrappers.experiments.plots import learning_curves
from surprise_wrappers.experiments.tables import render, text_table, write_csv

MOST_ARMS_UNFOLDED = 4
HEADINGS = (
    "Bonus",
    "Final return",
    "Interval (confidence)",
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
        title = f"{_title(task)}, {task['steps'].iloc[0]:,} steps"
        console.print(text_table(HEADINGS, map(_cells, task.to_dict("records")), title))


def _explanation(store: RunStore, results: statistics.Results, entries: Sequence[int] | None) -> dict[str, Any]:
    """Of one env and algorithm."""
    arms: dict[str, list[Job]] = {}
    for job in results:
        arms.setdefault(job.arm, []).append(job)
    visits = {arm: [Visits(**store.visits(job)) for job in jobs] for arm, jobs in arms.items()}
    if entries and max(entries) >= (width := next(iter(visits.values()))[0].entries.shape[1]):
        raise ValueError(
            f"Cannot map entry {max(entries)} of {next(iter(results)).spec.id}, whose entries are 0 to {width - 1}. "
            "The runs are kept."
        )
    findings = {arm: list(sentences([results[job] for job in jobs], arm != NO_BONUS)) for arm, jobs in arms.items()}
    return {
        "maps": base64.b64encode(visit_maps(visits, entries)).decode(),
        "findings": {arm: said for arm, said in findings.items() if said},
    }


def write(
    store: RunStore,
    results: statistics.Results,
    runs: pd.DataFrame,
    summary: pd.DataFrame,
    failures: Mapping[str, str],
    command: str,
    map_entries: Sequence[int] | None = None,
) -> None:
    out = store.root.parent
    write_csv(summary, out / "summary.csv")
    write_csv(runs, out / "runs.csv")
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
                **_explanation(store, own, map_entries),
                "folded": len(task) > MOST_ARMS_UNFOLDED,
                "curves": base64.b64encode(png).decode(),
                "seed_headings": ["Bonus", *(f"Seed {seed}" for seed in by_seed.columns)],
                "seed_rows": [[arm, *map(_number, row)] for arm, row in by_seed.iterrows()],
                "settings": {job.arm: pprint.pformat(job.hyperparams, compact=True) for job in own},
            }
        )
    versions = {", ".join(map(" ".join, result["versions"].items())) for result in results.values()}
    render(
        "report.html",
        out / "report.html",
        headings=HEADINGS,
        too_few=statistics.TOO_FEW,
        no_difference=statistics.NO_DIFFERENCE,
        sections=sections,
        failures=failures,
        command=command,
        versions=sorted(versions),
    )
