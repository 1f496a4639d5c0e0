"""What a run keeps of its training, in the same way for an arm with a bonus and one without."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from surprise_wrappers.encoding.transitions import blank_outcomes
from surprise_wrappers.experiments.trace import Trace
from surprise_wrappers.models.budget import TRAIN_FREQ
from surprise_wrappers.options import Settings, SuccessTest
from surprise_wrappers.success.rate import SuccessRate
from surprise_wrappers.success.rewards import REAL_SHARE
from surprise_wrappers.success.signal import read_successes

BINS = 50  # the parts of a run over which curves are averaged
OFTEN = 0.1  # of steps


class Successes:
    """Which episodes succeeded, by the judgement that the default bonus fades by."""

    def __init__(self, num_envs: int, success: str | SuccessTest | None = None) -> None:
        self._settings = Settings.parse({"success": success})
        self._rate, self._steps, self._judged = SuccessRate(self._settings, num_envs), 0, 0
        self._ends: list[tuple[int, int]] = []  # the step since the last judgement, and the env
        self._so_far, self._at_last_end = np.zeros((2, num_envs), int)  # counts of each env's successful steps
        self.episodes: list[bool] = []
        self.first_step: int | None = None
        self._widest_noise, self._often_paid = 0.0, False

    def add(self, rewards: np.ndarray, dones: np.ndarray, infos: Any, ended: list[int]) -> None:
        """One step of a VecEnv. ``ended`` are the envs whose episode a monitor recorded, which a lost life is not."""
        outcomes = blank_outcomes(len(rewards))
        outcomes["reward"], outcomes["done"] = rewards, dones
        for env in dones.nonzero()[0]:
            outcomes["terminated"][env] = not infos[env].get("TimeLimit.truncated")
        endings = outcomes["reward"], outcomes["terminated"], outcomes["done"]
        self._rate.add(outcomes, read_successes(self._settings.success, infos, endings))
        self._ends += [(self._steps - self._judged, env) for env in ended]
        self._steps += 1
        if (self._steps - self._judged) * len(rewards) >= TRAIN_FREQ:
            self.judge()

    def judge(self) -> None:
        successes = self._rate.update()
        if self.first_step is None and successes.any():
            self.first_step = (self._judged + 1 + int(successes.any(1).argmax())) * successes.shape[1]
        counts = self._so_far + successes.cumsum(0)
        for step, env in self._ends:
            self.episodes.append(bool(counts[step, env] > self._at_last_end[env]))
            self._at_last_end[env] = counts[step, env]
        self._so_far += successes.sum(0)
        self._ends, self._judged = [], self._steps
        judge = self._rate.judge
        self._widest_noise = max(self._widest_noise, judge.noise)
        if judge.usual >= REAL_SHARE and np.mean(judge.ordinary <= judge.usual - REAL_SHARE) >= OFTEN:
            self._often_paid = True

    @property
    def dense(self) -> bool:
        """Whether nothing defines success, and the ordinary rewards vary by more than any reward stands out.

        A real reward that most steps earn, and many miss, is ordinary too.
        """
        defined = self._rate.told or self._settings.success is not None
        varied = self._widest_noise >= max(1, self._rate.judge.best_gain)
        return not defined and (varied or (self._often_paid and self.first_step is None))


class History(BaseCallback):
    """Keeps each episode's last step, task return and success, the size of the bonus, and a trace of visits."""

    def __init__(self, steps: int, successes: Successes, report: Callable[[int], None]) -> None:
        super().__init__()
        self._steps, self._successes, self._report, self._reported = steps, successes, report, 0.0
        self._episodes: list[tuple[int, float]] = []
        self._episode_bonuses: list[float] = []
        self._episode_envs: list[int] = []
        self._bonus_sums, self._bonus_counts = [0.0] * BINS, [0] * BINS

    def _on_training_start(self) -> None:
        self._normalize = self.model.get_vec_normalize_env()
        self.trace, self._under_way = Trace(self._steps, self.model.n_envs), np.zeros(self.model.n_envs)

    def _task_rewards(self, infos: Any) -> np.ndarray:
        if "extrinsic_reward" in infos[0]:
            return np.array([info["extrinsic_reward"] for info in infos])
        return self.locals["rewards"] if self._normalize is None else self._normalize.get_original_reward()

    def _on_step(self) -> bool:
        infos, step = self.locals["infos"], self.num_timesteps
        if step <= self._steps:  # the agent goes on to the end of its last rollout
            ended = [env for env, info in enumerate(infos) if "episode" in info]
            self._episodes += [(step, float(infos[env]["episode"]["r"])) for env in ended]
            self._episode_envs += ended
            self._successes.add(self._task_rewards(infos), self.locals["dones"], infos, ended)
            self._under_way += (bonuses := [info.get("intrinsic_reward", 0.0) for info in infos])
            for env in ended:
                self._episode_bonuses.append(float(self._under_way[env]))
                self._under_way[env] = 0
            obs = self.locals["new_obs"] if self._normalize is None else self._normalize.old_obs
            self.trace.add(
                step, obs, self.locals.get("clipped_actions", self.locals["actions"]), bonuses, self.locals["dones"]
            )
            part = (step - 1) * BINS // self._steps
            self._bonus_sums[part] += sum(map(abs, bonuses))
            self._bonus_counts[part] += len(infos)
        if (now := time.monotonic()) > self._reported + 0.5:
            self._reported = now
            self._report(step)
        return True

    def result(self) -> dict[str, Any]:
        self._successes.judge()
        sizes = zip(self._bonus_sums, self._bonus_counts, strict=True)
        return {
            "episodes": self._episodes,
            "episode_envs": self._episode_envs,
            "succeeded": self._successes.episodes,
            "first_success": self._successes.first_step,
            "dense": self._successes.dense,
            "bonus": [total / count if count else None for total, count in sizes],
            "episode_bonuses": self._episode_bonuses,
            **self.trace.result(BINS),
        }
