"""From episodes to the figures of a comparison. docs/compare.md defines each one."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from surprise_wrappers.experiments.job import NO_BONUS, Job

LEVEL = 0.05
LATE = 0.8  # the share of a run after which its episodes count as final
TOO_FEW, NO_DIFFERENCE = "too few seeds", "no difference found"

Results = Mapping[Job, Mapping[str, Any]]


def episodes(result: Mapping[str, Any]) -> np.ndarray:
    """Two rows: each episode's last step, and its return."""
    return np.array(result["episodes"], float).reshape(-1, 2).T


def final(result: Mapping[str, Any]) -> np.ndarray:
    """Which episodes count as final: those that ended late, and each env's last one if that was in the second half.

    With many envs a long episode can outlast the late steps, and the short ones alone would be a biased sample.
    """
    ends = episodes(result)[0] / result["steps"]
    envs = pd.Series(result.get("episode_envs", [0] * len(ends)))
    return (ends > LATE) | (~envs.duplicated(keep="last").to_numpy() & (ends > 0.5))


def solved_at(result: Mapping[str, Any]) -> float:
    """The step by which 90 of 100 consecutive episodes had succeeded, or infinity."""
    successes = pd.Series(result["succeeded"], dtype=float).rolling(100).sum()
    return episodes(result)[0][successes >= 90].min(initial=np.inf)


def run_table(results: Results) -> pd.DataFrame:
    """One row a run. The first reward's step is infinite if it never came, and NaN if reward is dense."""
    votes = pd.DataFrame([(job.spec.id, result["dense"]) for job, result in results.items()], columns=["env", "dense"])
    dense = votes.groupby("env")["dense"].mean() > 0.5
    rows = []
    for job, result in results.items():
        late = pd.DataFrame({"return": episodes(result)[1], "success": result["succeeded"]}, dtype=float)[final(result)]
        rows.append(
            {
                "env": job.spec.id,
                "algo": job.algo,
                "arm": job.arm,
                "seed": job.seed,
                "steps": job.steps,
                "final_return": late["return"].mean(),
                "success_rate": np.nan if dense[job.spec.id] else late["success"].mean(),
                "first_reward_step": np.nan if dense[job.spec.id] else result["first_success"] or np.inf,
                "solved_step": np.nan if dense[job.spec.id] else solved_at(result),
                "mean_abs_bonus": pd.Series(result["bonus"], dtype=float).mean(),
                "run": job.name,
            }
        )
    return pd.DataFrame(rows)


def interval(values: np.ndarray) -> tuple[float, float, float]:
    """Two of the values, and the chance that the true median lies between them, whatever the distribution.

    They are the closest pair with a chance of 95%. Five values or fewer have no such pair, and give their range.
    """
    if (count := len(values)) < 2:
        return np.nan, np.nan, np.nan
    coverages = 1 - 2 * stats.binom.cdf(np.arange(count // 2), count, 0.5)
    trimmed, ranked = int(np.sum(coverages[1:] >= 1 - LEVEL)), np.sort(values)
    return ranked[trimmed], ranked[-1 - trimmed], coverages[trimmed]


def verdict(ours: np.ndarray, theirs: np.ndarray) -> str:
    """By a two-sided Mann-Whitney test, exact for up to 7 seeds an arm."""
    # Even with no overlap, p is twice the chance of one order of the runs.
    if min(len(ours), len(theirs)) < 2 or 2 / math.comb(len(ours) + len(theirs), len(ours)) >= LEVEL:
        return TOO_FEW
    test = stats.mannwhitneyu(ours, theirs, method=stats.PermutationMethod(rng=0))
    if test.pvalue >= LEVEL:
        return NO_DIFFERENCE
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
            low, high, coverage = interval(finals[arm])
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
                    "interval_coverage": coverage,
                    "against_none": verdict(finals[arm], finals[NO_BONUS]) if compared else "",
                    "success_rate": group["success_rate"].dropna().median(),
                    "seeds_with_reward": np.isfinite(first).sum() if first.notna().all() else np.nan,
                    "first_reward_step": np.median(first),
                    "mean_abs_bonus": group["mean_abs_bonus"].median(),
                }
            )
    return pd.DataFrame(rows)


def curves(result: Mapping[str, Any]) -> pd.DataFrame:
    """The mean return, the coverage and the mean bonus size in each part of a run, by the part's last step."""
    ends, returns = episodes(result)
    edges = np.linspace(0, result["steps"], len(result["bonus"]) + 1)
    means = pd.Series(returns).groupby(np.searchsorted(edges, ends) - 1).mean()
    # A part in which no episode ended keeps the last known return.
    means = means.reindex(range(len(edges) - 1)).ffill()
    columns = {"return": means.to_numpy(), "coverage": result["coverage"], "bonus": result["bonus"]}
    return pd.DataFrame(columns, index=edges[1:], dtype=float)
