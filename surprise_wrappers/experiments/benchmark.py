"""``bench``: score bonuses over the suite."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from surprise_wrappers.experiments import report, scoreboard, scores, statistics, suite
from surprise_wrappers.experiments.arms import Bonus
from surprise_wrappers.experiments.comparison import listed
from surprise_wrappers.experiments.execution import finish, plain_console
from surprise_wrappers.experiments.job import NO_BONUS, Job, RunStore
from surprise_wrappers.experiments.plan import plan


@dataclass
class Benchmark:
    summary: pd.DataFrame  # one row for each group of tasks and arm, as in summary.csv
    runs: pd.DataFrame  # one row a run, as in runs.csv
    skipped: list[str]  # the tasks whose extra is not installed, or whose actions the agent cannot take
    failures: dict[str, str]  # each failed run's traceback


def _score_table(tasks: Mapping[Job, suite.Task], finished: pd.DataFrame) -> pd.DataFrame:
    """A run that failed keeps its row, with no score."""
    planned = pd.DataFrame(
        {"group": task.groups[0], "family": task.family, "task": task.name, "arm": job.arm, "seed": job.seed}
        | {"steps": job.steps, "run": job.name}
        for job, task in tasks.items()
    )
    runs = planned.merge(finished[["run", "final_return", "success_rate", "first_reward_step", "solved_step"]], "left")
    figures = zip(tasks.values(), runs["final_return"], runs["success_rate"], strict=True)
    runs.insert(6, "score", [task.score(*late) for task, *late in figures])
    return runs[[*runs.columns.drop("run"), "run"]]


def bench(
    bonus: Bonus | Sequence[Bonus] = (NO_BONUS, "auto"),
    tasks: str | Sequence[str] = "suite",
    *,
    out: str | os.PathLike[str],
    seeds: int = 3,
    first_seed: int = 0,
    options: Mapping[str, Any] | None = None,
    agent: str = "table",
    habit: str | None = None,
    hyperparams: Mapping[str, Any] | None = None,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    gpus_per_run: float = 0,
    command: str | None = None,
) -> Benchmark:
    """Train an agent with each bonus on each task, and write the scores and a report into ``out``.

    ``tasks`` are names, families, or the groups "suite", "small" and "set-aside". ``agent`` is "table", "stock" or
    "wide" for PPO, or "dqn" or "sac". ``habit`` rewrites every task's reward. The other arguments are those of
    ``compare``. See docs/suite.md.
    """
    call = ", ".join(f"{name}={value!r}" for name, value in locals().items() if value is not None)
    chosen, command = suite.select(listed(tasks)), command or f"bench({call})"
    agent = "table" if agent == "ppo" else agent
    skipped = [task.name for task in chosen if not task.suits(agent)]
    if len(skipped) == len(chosen):
        raise ValueError(f"There is no task to run. {scoreboard.skipping(skipped)}".strip())
    grid = {name: listed(values) for name, values in (options or {}).items()}
    seed_range, jobs = range(first_seed, first_seed + seeds), {}
    for task in (task for task in chosen if task.name not in skipped):
        entry = suite.agent_entry(task, agent, habit)
        for job in plan(
            [task.env], [suite.algorithm_of(agent)], listed(bonus), grid, seed_range, None, entry, device, hyperparams
        ):
            jobs[replace(job, success=None if task.anchors else suite.rewarded)] = task

    out, console = Path(out).expanduser(), plain_console()
    store = RunStore(out / "tasks")
    results, failures = finish(sorted(jobs, key=lambda job: job.seed), store, workers, ray, gpus_per_run)
    finished = statistics.run_table(results)
    report.write(store, results, finished, statistics.summary_table(finished), failures, command)
    runs = _score_table(jobs, finished)
    summary = scores.summary_table(runs)
    scoreboard.write(out, runs, summary, skipped, failures, command)
    scoreboard.print_tables(runs, summary, skipped, console)
    console.print(f"The report and tables are in {out}. Open {out / 'report.html'}", soft_wrap=True)
    return Benchmark(summary, runs, skipped, failures)
