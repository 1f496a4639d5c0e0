"""Trains the jobs that a folder does not hold yet, with progress bars."""

import traceback
from collections.abc import Sequence
from contextlib import closing

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TaskID

from surprise_wrappers.experiments.cluster import RayRunner
from surprise_wrappers.experiments.job import Job, Runner, RunStore
from surprise_wrappers.experiments.local import LocalRunner
from surprise_wrappers.experiments.statistics import Results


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


def plain_console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def finish(
    jobs: Sequence[Job], store: RunStore, workers: int | None, ray: str | None, gpus_per_run: float
) -> tuple[Results, dict[str, str]]:
    """The results of the jobs that finished, now or earlier, and the tracebacks of those that failed."""
    if gpus_per_run and ray is None:
        raise ValueError("A GPU share applies to a Ray cluster. On this machine, runs share the device.")
    store.root.parent.mkdir(parents=True, exist_ok=True)
    console, failures = plain_console(), {}
    missing = [job for job in jobs if not store.has(job)]
    console.print(f"{len(jobs) - len(missing)} of {len(jobs)} runs are already finished.")
    if missing:
        with closing(LocalRunner(workers) if ray is None else RayRunner(ray, gpus_per_run, missing)) as runner:
            _rehearse(runner, missing, console)
            failures = _train(runner, missing, store, console)
    results = {job: store.result(job) for job in jobs if store.has(job)}
    if not results:
        raise RuntimeError(f"Every run failed. The first said:\n{next(iter(failures.values()))}")
    return results, failures
