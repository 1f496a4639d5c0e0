"""``compare``: plan the runs, train those that are missing, and report."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from surprise_wrappers.experiments import report, statistics
from surprise_wrappers.experiments.arms import Bonus
from surprise_wrappers.experiments.execution import finish, plain_console
from surprise_wrappers.experiments.job import NO_BONUS, RunStore
from surprise_wrappers.experiments.plan import Env, plan


@dataclass
class Comparison:
    summary: pd.DataFrame  # one row an arm, as in summary.csv
    runs: pd.DataFrame  # one row a finished run, as in runs.csv
    failures: dict[str, str]  # each failed run's traceback


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def compare(
    env: Env | Sequence[Env],
    algo: str | Sequence[str] = "ppo",
    bonus: Bonus | Sequence[Bonus] = (NO_BONUS, "auto"),
    *,
    out: str | os.PathLike[str],
    seeds: int = 5,
    first_seed: int = 0,
    steps: int | None = None,
    options: Mapping[str, Any] | None = None,
    conf_file: str | None = None,
    hyperparams: Mapping[str, Any] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    map_entries: Sequence[int] | None = None,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    gpus_per_run: float = 0,
    command: str | None = None,
) -> Comparison:
    """Train every env, algorithm and bonus on several seeds, and write a report into ``out``.

    An env is a registered id, or a function that makes one. Either is given ``env_kwargs``.
    ``options`` maps a wrapper option to a list of the values to try, and ``hyperparams`` replaces
    keys of the zoo entry in every arm. Runs that ``out`` already holds are not repeated.
    ``map_entries`` are the two entries of the observation over which the report maps visits.
    A mistake in the arguments raises ValueError before any training.
    ``command`` is what the report quotes in place of this call. See docs/compare.md.
    """
    call = ", ".join(f"{name}={value!r}" for name, value in locals().items() if value is not None)
    if map_entries is not None and (len(set(map_entries)) != 2 or min(map_entries) < 0):
        raise ValueError(f"A map takes two different entries, counted from 0, but got {map_entries}.")
    grid = {name: listed(values) for name, values in (options or {}).items()}
    seed_range = range(first_seed, first_seed + seeds)
    algos = [name.lower() for name in listed(algo)]
    conf_file, overrides = conf_file and str(conf_file), dict(hyperparams or {})
    jobs = plan(listed(env), algos, listed(bonus), grid, seed_range, steps, conf_file, device, overrides, env_kwargs)
    out, console = Path(out).expanduser(), plain_console()
    results, failures = finish(jobs, store := RunStore(out), workers, ray, gpus_per_run)
    runs = statistics.run_table(results)
    summary = statistics.summary_table(runs)
    report.write(store, results, runs, summary, failures, command or f"compare({call})", map_entries)
    report.print_tables(summary, console)
    console.print(f"The report, plots and tables are in {out}. Open {out / 'report.html'}", soft_wrap=True)
    return Comparison(summary, runs, failures)
