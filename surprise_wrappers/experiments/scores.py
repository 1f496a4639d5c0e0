"""From each run's score to one figure for a bonus over many tasks."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from surprise_wrappers.experiments.statistics import LEVEL

RESAMPLES = 2000
MEASURES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda scores: scores.mean(-1),
    "iqm": lambda scores: stats.trim_mean(scores, 0.25, axis=-1),
}


def estimate(scores: np.ndarray, measure: str) -> tuple[float, float, float]:
    """A measure of (tasks, seeds) scores, and its interval from a bootstrap that resamples seeds within each task.

    Percentiles of a few seeds are too narrow. So the bootstrap's standard error is corrected for their number, and
    multiplied by Student's t with the degrees of freedom of Welch and Satterthwaite.
    """
    value, seeds = float(MEASURES[measure](scores.ravel())), scores.shape[1]
    if seeds < 2 or not (variances := scores.var(1)).any():  # seeds that all agree say nothing of the spread
        return value, np.nan, np.nan

    def statistic(*tasks: np.ndarray, axis: int) -> np.ndarray:
        return MEASURES[measure](np.concatenate(tasks, axis))

    resampled = stats.bootstrap(tuple(scores), statistic, n_resamples=RESAMPLES, method="percentile", rng=0)
    freedom = (seeds - 1) * variances.sum() ** 2 / np.square(variances).sum()
    reach = stats.t.ppf(1 - LEVEL / 2, freedom) * resampled.standard_error * np.sqrt(seeds / (seeds - 1))
    return value, max(value - reach, 0.0), min(value + reach, 1.0)


def by_task(runs: pd.DataFrame) -> pd.DataFrame:
    """Each task's mean score under each arm, which is NaN unless every seed of that arm has one."""
    scores = runs.groupby(["group", "family", "task", "arm"], sort=False)["score"].agg(
        lambda each: each.to_numpy().mean()
    )
    order = pd.MultiIndex.from_frame(runs[["group", "family", "task"]].drop_duplicates())
    return scores.unstack("arm").reindex(index=order, columns=runs["arm"].unique())


def summary_table(runs: pd.DataFrame) -> pd.DataFrame:
    """One row for each group and arm, over the tasks on which every arm has a score."""
    rows: list[dict[str, object]] = []
    shared: Sequence[str] = by_task(runs).dropna().index.get_level_values("task").tolist()
    for (group, arm), own in runs[runs["task"].isin(shared)].groupby(["group", "arm"], sort=False):
        scores = own.pivot(index="task", columns="seed", values="score").to_numpy()
        rows.append({"group": group, "arm": arm, "tasks": len(scores), "seeds": scores.shape[1]})
        for name in MEASURES:
            rows[-1] |= zip([name, f"{name}_low", f"{name}_high"], estimate(scores, name), strict=True)
    figures = [f"{name}{end}" for name in MEASURES for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["group", "arm", "tasks", "seeds", *figures])
