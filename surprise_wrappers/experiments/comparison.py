"""``compare``: plan the runs, train those that are missing, and report."""

import os
import traceback
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TaskID

from surprise_wrappers.experiments import report, statistics
from surprise_wrappers.experiments.arms import Bonus
from surprise_wrappers.experiments.cluster import RayRunner
from surprise_wrappers.experiments.job import NO_BONUS, Job, Runner, RunStore
from surprise_wrappers.experiments.local import LocalRunner
from surprise_wrappers.experiments.plan import Env, plan


@dataclass
class Comparison:
    summary: pd.DataFrame  # one row an arm, as in summary.csv
    runs: pd.DataFrame  # one row a finished run, as in runs.csv
    failures: dict[str, str]  # each failed run's traceback


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _last_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {(str(error).strip().splitlines() or [''])[-1]}"


def _rehearse(runner: Runner, jobs: Sequence[Job], console: Console) -> None:
    one_of_each = list({(job.spec.id, job.algo, job.arm): job for job in jobs}.values())
    with console.status("Checking the settings"):
        for job, outcome in runner.run(one_of_each, True, lambda job, step: None):
            if isinstance(outcome, BaseException):
                raise ValueError(
                    f"{job.algo} with bonus {job.arm} cannot start on {job.spec.id}. {_last_line(outcome)}"
                ) from outcome


def _train(runner: Runner, jobs: Sequence[Job], store: RunStore, console: Console) -> dict[str, str]:
    failures: dict[str, str] = {}
    bars: dict[Job, TaskID] = {}
    reached = dict.fromkeys(jobs, 0)
    with Progress(console=console) as progress:
        whole = progress.add_task(f"{len(jobs)} runs", total=sum(job.steps for job in jobs))

        def watch(job: Job, step: int) -> None:
            if job not in bars:
                bars[job] = progress.add_task(escape(f"{job.arm}, seed {job.seed}"), total=job.steps)
            reached[job] = min(step, job.steps)
            progress.update(bars[job], completed=reached[job])
            progress.update(whole, completed=sum(reached.values()))

        for job, outcome in runner.run(jobs, False, watch):
            if isinstance(outcome, BaseException):
                failures[str(job)] = "".join(traceback.format_exception(outcome))
                console.print(f"Failed: {job}. {_last_line(outcome)}")
            else:
                store.put(job, outcome)
                console.print(f"Finished: {job}")
            watch(job, job.steps)
            progress.remove_task(bars.pop(job))
    return failures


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
    A mistake in the arguments raises ValueError before any training.
    ``command`` is what the report quotes in place of this call. See docs/compare.md.
    """
    call = ", ".join(f"{name}={value!r}" for name, value in locals().items() if value is not None)
    if gpus_per_run and ray is None:
        raise ValueError("A GPU share applies to a Ray cluster. On this machine, runs share the device.")
    grid = {name: _listed(values) for name, values in (options or {}).items()}
    seed_range = range(first_seed, first_seed + seeds)
    algos = [name.lower() for name in _listed(algo)]
    conf_file, overrides = conf_file and str(conf_file), dict(hyperparams or {})
    jobs = plan(_listed(env), algos, _listed(bonus), grid, seed_range, steps, conf_file, device, overrides, env_kwargs)
    out, console = Path(out).expanduser(), Console(markup=False, highlight=False, emoji=False)
    out.mkdir(parents=True, exist_ok=True)
    store, failures = RunStore(out), {}
    missing = [job for job in jobs if not store.has(job)]
    console.print(f"{len(jobs) - len(missing)} of {len(jobs)} runs are already finished.")
    if missing:
        with closing(LocalRunner(workers) if ray is None else RayRunner(ray, gpus_per_run, missing)) as runner:
            _rehearse(runner, missing, console)
            failures = _train(runner, missing, store, console)

    results = {job: store.result(job) for job in jobs if store.has(job)}
    if not results:
        raise RuntimeError(f"Every run failed. The first said:\n{next(iter(failures.values()))}")
    runs = statistics.run_table(results)
    summary = statistics.summary_table(runs)
    report.write(out, results, runs, summary, failures, command or f"compare({call})")
    report.print_tables(summary, console)
    console.print(f"The report, plots and tables are in {out}. Open {out / 'report.html'}", soft_wrap=True)
    return Comparison(summary, runs, failures)
