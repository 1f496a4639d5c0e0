"""A few plain sentences on what happened in an arm's runs, and on what to try."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from surprise_wrappers.experiments.statistics import episodes, final

STALLED = 0.9  # coverage has stalled if it had this share of its last value by the middle of the run
LEARNED = 0.2  # a rate of success that is more than luck
Result = Mapping[str, Any]


def _rates(result: Result) -> tuple[float, float]:
    """The rate of success in the run's best tenth, and in its last fifth."""
    ends, succeeded = episodes(result)[0] / result["steps"], pd.Series(result["succeeded"], dtype=float)
    tenths = succeeded.groupby(np.ceil(10 * ends)).agg(["mean", "sum"])
    return max(tenths["mean"][tenths["sum"] > 2], default=0.0), succeeded[final(result)].mean()


def _stall(result: Result) -> float | None:
    coverage = np.array(result["coverage"])
    share = (1 + np.argmax(coverage >= STALLED * coverage[-1])) / len(coverage)
    return share * result["steps"] if share <= 0.5 else None


def _never_found(result: Result) -> bool:
    return not result["dense"] and result["first_success"] is None


# Each finding gives its figure for one run, or None if it does not apply.
def stalled(result: Result) -> float | None:
    return _stall(result) if _never_found(result) else None


def still_searching(result: Result) -> float | None:
    return result["steps"] if _never_found(result) and _stall(result) is None else None


def lost(result: Result) -> float | None:
    best, last = _rates(result)
    return best if not result["dense"] and best >= LEARNED and last < best / 2 else None


def seldom_found(result: Result) -> float | None:
    return result["first_success"] if not result["dense"] and _rates(result)[0] < LEARNED else None


def learned(result: Result) -> float | None:
    best, last = _rates(result)
    return last if not result["dense"] and best >= LEARNED and last >= best / 2 else None


def outweighed(result: Result) -> float | None:
    """Both sizes are of an episode's sum. The task's is the span of its returns, since a constant teaches nothing."""
    returns, late = episodes(result)[1], np.array(result["episode_bonuses"])[final(result)]
    if _never_found(result) or not late.size or not (reward := np.ptp(returns) or abs(returns[0])):
        return None
    ratio = np.sqrt(np.mean(late**2)) / reward
    return ratio if ratio > 1 else None


def paid_for_noise(result: Result) -> float | None:
    return result["noise_share"] if result["noise_share"] > 0.5 else None


# What happened, with the median of the figure, and then what to try without a bonus and with one.
SENTENCES: dict[Callable[[Result], float | None], tuple[str, ...]] = {
    stalled: (
        "the agent never found reward, and coverage stalled at step {:,.0f}.",
        "More steps are unlikely to help. Try a bonus.",
        "The map shows where it stopped. Try a larger eta, or a larger ent_coef if the agent keeps to one path.",
    ),
    still_searching: (
        "the agent never found reward, but coverage was still growing at step {:,.0f}.",
        "Try more steps, or a bonus.",
        "Try more steps.",
    ),
    seldom_found: (
        "the agent found reward, first at step {:,.0f}, but never in a fifth of its episodes.",
        "Try more steps, or a bonus.",
        "Try more steps, or a smaller eta, so that the rare reward stands out.",
    ),
    lost: (
        "the agent found reward and lost it: its rate of success reached {:.0%}, and ended at under half of that.",
        "Try a smaller learning rate.",
        "Try a smaller eta, or a smaller learning rate.",
    ),
    learned: ("the agent found reward and kept it, and ended with success in {:.0%} of its episodes.", "", ""),
    outweighed: (
        "the bonus outweighs the reward: an episode's bonus ends up at {:,.1f} times the span of the returns.",
        "",
        "Try a smaller eta.",
    ),
    paid_for_noise: (
        "most of the bonus comes from entries that look like noise: {:.0%} of its variance goes with {entries}.",
        "",
        "Leave them out with obs_keys, or try another bonus.",
    ),
}


def _entries(results: Sequence[Result], most: int = 10) -> str:
    found = sorted({entry for result in results for entry in result["noisy_entries"]})
    rest = f" and {len(found) - most} more" if len(found) > most else ""
    return f"{'entries' if len(found) > 1 else 'entry'} {', '.join(map(str, found[:most]))}{rest}"


def sentences(results: Sequence[Result], has_bonus: bool) -> Iterator[str]:
    """For the runs of one arm on one task."""
    for finding, (happened, *advice) in SENTENCES.items():
        if found := [(figure, result) for result in results if (figure := finding(result)) is not None]:
            figures, runs = zip(*found, strict=True)
            seeds = f"In {len(found)} of {len(results)} seed{'s' * (len(results) > 1)}"
            yield f"{seeds}, {happened.format(np.median(figures), entries=_entries(runs))} {advice[has_bonus]}".strip()
