"""The recent share of episodes that succeeded."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from surprise_wrappers.encoding.transitions import OUTCOME, UNTOLD, blank_outcomes
from surprise_wrappers.models.units import HUGE
from surprise_wrappers.options import Settings
from surprise_wrappers.success.rewards import RewardJudge
from surprise_wrappers.support.arrays import to_host
from surprise_wrappers.support.compiled import compiled_in_place
from surprise_wrappers.support.state import Stateful, checked, require

RECENT, LASTING = 10, 50  # the half-lives of the two rates, in episodes of all the envs together
LONG_EPISODE = 1000  # steps
MANY_DEATHS = 10  # in an env's first episodes, which show that lasting to the time limit takes skill
MOST_WAITING = 2**22  # bytes of outcomes, which are then judged without waiting for a fit
SILENT_EPISODES = 100  # after which a key that has never been seen is reported

EPISODE = np.dtype(
    [
        ("steps", np.int64),
        ("trial_steps", np.int64),  # an episode that does not end is cut into trials, and each counts as an episode
        ("deaths", np.int64),  # episodes that terminated before the first that did not; -1 if those were few
        ("succeeded", bool),  # in this trial
        ("recent_rate", float),
        ("lasting_rate", float),
    ],
    align=True,
)


@compiled_in_place
def _number_steps(outcomes: np.ndarray, episodes: np.ndarray, numbers: np.ndarray) -> None:
    """Each step's number in its episode, from 1."""
    for t in range(len(outcomes)):
        for env in range(len(episodes)):
            numbers[t, env] = episodes[env].steps + outcomes[t, env].counted
            episodes[env].steps = 0 if outcomes[t, env].done else numbers[t, env]


@compiled_in_place
def _mark_survivals(outcomes: np.ndarray, episodes: np.ndarray, survived: np.ndarray) -> None:
    """The steps that reached a time limit, in envs whose first episodes all died before it."""
    for t in range(len(outcomes)):
        for env in range(len(episodes)):
            outcome, episode = outcomes[t, env], episodes[env]
            if outcome.done and outcome.counted and 0 <= episode.deaths < MANY_DEATHS:
                episode.deaths = episode.deaths + 1 if outcome.terminated else -1
            survived[t, env] = outcome.done and not outcome.terminated and episode.deaths == MANY_DEATHS


@compiled_in_place
def _count_trials(outcomes: np.ndarray, successes: np.ndarray, longest_trial: int, episodes: np.ndarray) -> Any:
    """Each env keeps rates of its own. A common rate would be led by whichever episodes are the shortest.

    Returns how many trials ended, and how many of those had succeeded.
    """
    recent, lasting = 1 - 0.5 ** (len(episodes) / RECENT), 1 - 0.5 ** (len(episodes) / LASTING)
    trials = succeeded = 0
    for t in range(len(outcomes)):
        for env in range(len(episodes)):
            episode = episodes[env]
            episode.trial_steps += outcomes[t, env].counted
            episode.succeeded |= successes[t, env]
            if episode.trial_steps >= (1 if outcomes[t, env].done else longest_trial):
                episode.recent_rate += recent * (episode.succeeded - episode.recent_rate)
                episode.lasting_rate += lasting * (episode.succeeded - episode.lasting_rate)
                trials, succeeded = trials + 1, succeeded + episode.succeeded
                episode.trial_steps, episode.succeeded = 0, False
    return trials, succeeded


class SuccessRate(Stateful):
    """Collects every step's outcome, and judges them together at each fit."""

    saved = "judge", "told", "trials", "longest", "longest_ended", "succeeded", "earned"

    def __init__(self, settings: Settings, num_envs: int) -> None:
        self._option, self._reward_weight = settings.success, settings.extrinsic_weight or 1.0
        self.judge = RewardJudge()
        self.told = False  # whether an info has ever said if a step succeeded
        self.trials = self.longest = self.longest_ended = 0  # a count, and two lengths of episodes
        self.succeeded, self.earned = 0, 0.0  # the trials that have, and the rewards of all successful steps
        self.episodes = np.zeros(num_envs, EPISODE)
        self.recent = self.lasting = 0.0  # the rates, over all envs
        self._waiting = bytearray()  # (steps, num_envs) of OUTCOME

    @property
    def goal_return(self) -> float:
        """What the successful steps of an episode that has any pay together, on average."""
        return max(self.earned, 0.0) / max(self.succeeded + int(self.episodes["succeeded"].sum()), 1)

    def _average(self) -> None:
        self.recent, self.lasting = (float(self.episodes[field].mean()) for field in ("recent_rate", "lasting_rate"))

    def add(self, outcomes: np.ndarray, successes: Any = None) -> None:
        """One step of all the envs, or several in turn, and what ``read_successes`` made of it."""
        if successes is not None:
            outcomes = outcomes.copy()
            outcomes["success"] = to_host(successes)
        self._waiting += outcomes.tobytes()
        if len(self._waiting) > MOST_WAITING:
            self.update()

    def end_episodes(self, mask: np.ndarray) -> None:
        """These envs have been reset from outside."""
        if (
            not self._waiting
            or not np.frombuffer(self._waiting[-mask.size * OUTCOME.itemsize :], OUTCOME)["done"].all()
        ):
            outcomes = blank_outcomes(len(mask))
            outcomes["counted"], outcomes["done"] = False, mask
            self.add(outcomes)

    def _outcomes(self) -> np.ndarray:
        return np.frombuffer(bytes(self._waiting), OUTCOME).reshape(-1, len(self.episodes))

    def update(self) -> np.ndarray:
        """Judge the waiting steps, and return which of them succeeded, as (steps, num_envs)."""
        outcomes, self._waiting = self._outcomes(), bytearray()
        counted, done = outcomes["counted"], outcomes["done"]
        _number_steps(outcomes, self.episodes, numbers := np.empty(outcomes.shape, np.int64))
        self.longest = max(self.longest, int(numbers.max(initial=0)))
        self.longest_ended = max(self.longest_ended, int(numbers[done].max(initial=0)))
        self.told |= bool((counted & (outcomes["success"] != UNTOLD)).any())
        successes = np.zeros(outcomes.shape, bool)
        if counted.any():
            opening, early = (numbers == 1) & ~done, outcomes["terminated"] & (numbers < self.longest)
            rewards = self._reward_weight * outcomes["reward"][counted]
            _mark_survivals(outcomes, self.episodes, survived := np.empty(outcomes.shape, bool))
            successes[counted] = self.judge.judge(rewards, opening[counted], early[counted], survived[counted])
        if self.told or self._option is not None:
            successes = counted & (outcomes["success"] == 1)
        before, longest_trial = self.trials, max(LONG_EPISODE, 2 * self.longest_ended)
        trials, succeeded = _count_trials(outcomes, successes, longest_trial, self.episodes)
        self.trials, self.succeeded = self.trials + trials, self.succeeded + succeeded
        self.earned += float((self._reward_weight * outcomes["reward"][successes]).clip(0, HUGE).sum())
        self._average()
        if isinstance(self._option, str) and not self.told and before < SILENT_EPISODES <= self.trials:
            warnings.warn(
                f"No info has held success={self._option!r} in {self.trials:,} episodes, so none has counted as a "
                "success. Check the key's spelling, unless the env gives it only when it is solved.",
                stacklevel=2,
            )
        return successes

    def _definition(self) -> str | None:
        return "a function" if callable(self._option) else self._option

    def state_dict(self) -> dict[str, Any]:
        own = {"definition": self._definition(), "episodes": self.episodes, "waiting": self._outcomes()}
        return super().state_dict() | own

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state["definition"] != self._definition():  # then the saved rates are of something else
            return
        super().load_state_dict(state)
        episodes = checked("episodes", state["episodes"], np.zeros(0, EPISODE))
        for field in ("recent_rate", "lasting_rate"):
            require(len(episodes) and ((episodes[field] >= 0) & (episodes[field] <= 1)).all(), f"{field} is no share")
            self.episodes[field] = episodes[field].mean()
        self.episodes["deaths"] = np.median(episodes["deaths"])
        if len(episodes) == len(self.episodes):
            waiting = checked("waiting", state["waiting"], self._outcomes())
            require(np.isfinite(waiting["reward"]).all(), "a reward is not finite")
            self.episodes, self._waiting = episodes, bytearray(waiting.tobytes())
        self._average()
