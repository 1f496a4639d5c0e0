"""From episodes to the figures of a comparison. docs/compare.md defines each one."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from surprise_wrappers.experiments.job import NO_BONUS, Job

LEVEL = 0.05
EARLY_EPISODES = 10
UNCLEAR = "too few seeds"

Results = Mapping[Job, Mapping[str, Any]]


def episodes(result: Mapping[str, Any]) -> np.ndarray:
    """Two rows: each episode's last step, and its return."""
    return np.array(result["episodes"], float).reshape(-1, 2).T


def unrewarded_return(early_returns: Sequence[float]) -> float | None:
    """The return of an episode that found nothing, or None if the reward is dense."""
    if 0 in early_returns:
        return 0.0
    for usual, count in Counter(early_returns).most_common(1):
        if usual < 0 and 2 * count > len(early_returns):  # a fixed cost a step, up to the time limit
            return usual
    return None


def run_table(results: Results) -> pd.DataFrame:
    """One row a run. The first reward's step is infinite if it never came, and NaN if reward is dense."""
    early: dict[str, list[float]] = {}
    for job, result in results.items():
        early.setdefault(job.spec.id, []).extend(episodes(result)[1, :EARLY_EPISODES])
    floors = {env_id: unrewarded_return(returns) for env_id, returns in early.items()}
    rows = []
    for job, result in results.items():
        (ends, returns), floor = episodes(result), floors[job.spec.id]
        late = returns[ends > 0.8 * job.steps]
        rows.append(
            {
                "env": job.spec.id,
                "algo": job.algo,
                "arm": job.arm,
                "seed": job.seed,
                "steps": job.steps,
                "final_return": late.mean() if len(late) else np.nan,
                "first_reward_step": np.nan if floor is None else ends[returns > floor].min(initial=np.inf),
                "mean_abs_bonus": pd.Series(result["bonus"], dtype=float).mean(),
                "run": job.name,
            }
        )
    return pd.DataFrame(rows)


def interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% percentile-bootstrap interval of the median."""
    if len(values) < 2:
        return np.nan, np.nan
    return stats.bootstrap(
        [values], np.median, confidence_level=1 - LEVEL, method="percentile", rng=0
    ).confidence_interval


def verdict(ours: np.ndarray, theirs: np.ndarray) -> str:
    """By a two-sided Mann-Whitney test, exact for up to 7 seeds an arm."""
    if min(len(ours), len(theirs)) < 2:
        return UNCLEAR
    test = stats.mannwhitneyu(ours, theirs, method=stats.PermutationMethod(rng=0))
    if test.pvalue >= LEVEL:
        return UNCLEAR
    return "higher" if test.statistic > len(ours) * len(theirs) / 2 else "lower"


def _finals(runs: pd.DataFrame) -> dict[Any, np.ndarray]:
    return {arm: group["final_return"].dropna().to_numpy() for arm, group in runs.groupby("arm", sort=False)}


def pairs(runs: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    """For the runs of one env and algorithm: two arms, and how the first compares with the second."""
    for (other, theirs), (arm, ours) in itertools.combinations(_finals(runs).items(), 2):
        yield arm, other, verdict(ours, theirs)


def summary_table(runs: pd.DataFrame) -> pd.DataFrame:
    """One row an arm."""
    rows = []
    for (env, algo), task in runs.groupby(["env", "algo"], sort=False):
        finals = _finals(task)
        for arm, group in task.groupby("arm", sort=False):
            low, high = interval(finals[arm])
            first = group["first_reward_step"]
            compared = arm != NO_BONUS and NO_BONUS in finals
            rows.append(
                {
                    "env": env,
                    "algo": algo,
                    "arm": arm,
                    "seeds": len(group),
                    "steps": group["steps"].iloc[0],
                    "final_return": group["final_return"].median(),
                    "interval_low": low,
                    "interval_high": high,
                    "against_none": verdict(finals[arm], finals[NO_BONUS]) if compared else "",
                    "seeds_with_reward": np.isfinite(first).sum() if first.notna().all() else np.nan,
                    "first_reward_step": np.median(first),
                    "mean_abs_bonus": group["mean_abs_bonus"].median(),
                }
            )
    return pd.DataFrame(rows)


def curves(result: Mapping[str, Any]) -> pd.DataFrame:
    """The mean return and bonus size in each part of a run, by the part's last step."""
    ends, returns = episodes(result)
    edges = np.linspace(0, result["steps"], len(result["bonus"]) + 1)
    means = pd.Series(returns).groupby(np.searchsorted(edges, ends) - 1).mean()
    # A part in which no episode ended keeps the last known return.
    means = means.reindex(range(len(edges) - 1)).ffill()
    return pd.DataFrame({"return": means.to_numpy(), "bonus": result["bonus"]}, index=edges[1:], dtype=float)
