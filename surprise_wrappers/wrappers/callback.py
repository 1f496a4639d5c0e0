"""Logging, checkpoints, and the way in for the RL Zoo."""

import io
import warnings
from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm

from surprise_wrappers.bonuses.registry import make_bonus
from surprise_wrappers.encoding.coverage import Coverage, as_entries
from surprise_wrappers.options import Options, Settings, takes_options
from surprise_wrappers.replay.intrinsic import IntrinsicReplayBuffer
from surprise_wrappers.wrappers.base import WRAPPED_TWICE, BonusWrapper
from surprise_wrappers.wrappers.order import clipping_error
from surprise_wrappers.wrappers.rescoring import Rescorer
from surprise_wrappers.wrappers.stack import find_bonus, insert_bonus, match_depth

STATE_ATTRIBUTE = "intrinsic_reward_state"
CHECKPOINT_ROW_BYTES = 2**22
UNLOGGED = 2048  # the most transitions of an off-policy agent between two entries in its log
SIGNS, WATCHED_REWARDS = 3, 100


class _LiveState:
    """Pickles as plain bytes, so every save of the agent is current and loads without this package."""

    __slots__ = ("wrapper",)

    def __init__(self, wrapper: BonusWrapper) -> None:
        self.wrapper = wrapper

    def __bytes__(self) -> bytes:
        return self.wrapper.intrinsic_reward.to_bytes(CHECKPOINT_ROW_BYTES)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return bytes, (bytes(self),)


def _family(callback: Any) -> Iterator[Any]:
    if callback is not None:
        yield callback
        for child in getattr(callback, "callbacks", [getattr(callback, "callback", None)]):
            yield from _family(child)


@takes_options
class IntrinsicRewardCallback(BaseCallback):
    """Logs the bonus under ``intrinsic/``, keeps its state in the agent's zip, and connects it to an
    ``IntrinsicReplayBuffer``.

    With no options it follows the wrapper that is already on the training env. Given any of the
    wrapper's options, it puts a ``VecIntrinsicRewardWrapper`` on the training env itself.
    """

    def __init__(self, verbose: int = 0, **options: Unpack[Options]) -> None:
        super().__init__(verbose)
        make_bonus(Settings.parse(options))  # report a wrong option now, not once training starts
        self.options = options
        self.first_reward_step: int | None = None
        self._bonuses: list[float] = []
        self._coverage = Coverage()
        self._paid: set[float] = set()
        self._received: set[float] = set()

    def _on_training_start(self) -> None:
        # Not in _init_callback, where an EvalCallback would warn that the two envs differ in type.
        wrapper = find_bonus(self.model)
        if wrapper is None:
            if not self.options:
                raise ValueError(
                    "The training env pays no bonus. Wrap it in VecIntrinsicRewardWrapper, or give this "
                    "callback a bonus, as in IntrinsicRewardCallback(bonus='auto'), and it will do so."
                )
            wrapper = insert_bonus(self.model, self.options)
        elif self.options and Settings.parse(self.options) != wrapper.intrinsic_reward.settings:
            raise ValueError(f"{WRAPPED_TWICE} Without options, the callback only logs and saves.")
        self.wrapper, reward = wrapper, wrapper.intrinsic_reward
        reward.follow_device(self.model.device)

        # A wrapper that has learned or loaded anything already is the user's choice over the zip. And a live state
        # is of the env before set_env, whose successes and visits say nothing of this one.
        saved = getattr(self.model, STATE_ATTRIBUTE, None)
        if isinstance(saved, bytes) and not reward.transitions_seen:
            reward.read(io.BytesIO(saved), f"The agent's {STATE_ATTRIBUTE}")
        setattr(self.model, STATE_ATTRIBUTE, _LiveState(wrapper))
        if isinstance(buffer := getattr(self.model, "replay_buffer", None), IntrinsicReplayBuffer):
            buffer.follow_agent(self.model)
            buffer.connect(Rescorer(reward))

        self._under_way = [0.0] * self.model.n_envs  # each episode's sum of bonus
        # Its rollouts are a few steps long, and it writes its log only when an episode ends.
        self._off_policy = isinstance(self.model, OffPolicyAlgorithm)
        self._normalize = normalize = self.model.get_vec_normalize_env()
        # The paper's bonus is meant to be tiny beside the task's reward, and needs that rescaling to be seen.
        if normalize is not None and normalize.norm_reward and reward.settings.scaling != "paper":
            warnings.warn(
                "VecNormalize rescales the reward with the bonus in it. While the task pays nothing, that "
                "magnifies the bonus whatever eta is. Pass norm_reward=False to keep its size.",
                stacklevel=2,
            )

        for callback in _family(self.locals.get("callback")):
            if (eval_env := getattr(callback, "eval_env", None)) is not None:
                match_depth(self.training_env, eval_env)

    def _on_step(self) -> bool:
        infos = self.locals["infos"]
        self._bonuses += (bonuses := [info["intrinsic_reward"] for info in infos])
        self._under_way = [total + bonus for total, bonus in zip(self._under_way, bonuses, strict=True)]
        for env in (ended := self.locals["dones"].nonzero()[0].tolist()):
            self.logger.record_mean("intrinsic/episode_bonus_mean", self._under_way[env])
            self._under_way[env] = 0
        self._coverage.add(as_entries(self.locals["new_obs"] if self._normalize is None else self._normalize.old_obs))
        if self.first_reward_step is None and max([info["extrinsic_reward"] for info in infos]) > 0:
            self.first_reward_step = self.num_timesteps
        if len(self._received) <= SIGNS and infos[0]["intrinsic_reward"]:
            self._watch_for_clipping(infos[0], self.locals["rewards"][0])
        if self._off_policy and (ended or len(self._bonuses) >= UNLOGGED):
            self._log()
        return True

    def _watch_for_clipping(self, info: dict[str, Any], received: float) -> None:
        """A wrapper of any kind that takes the reward's sign turns many different rewards into a few."""
        weight = self.wrapper.intrinsic_reward.settings.extrinsic_weight
        self._paid.add(float(np.float32(weight * info["extrinsic_reward"] + info["intrinsic_reward"])))
        self._received.add(float(received))
        if len(self._received) <= SIGNS and len(self._paid) >= WATCHED_REWARDS:
            raise clipping_error("A wrapper", type(self.wrapper).__name__)

    def _on_rollout_end(self) -> None:
        if not self._off_policy:
            self._log()

    def _log(self) -> None:
        bonuses, self._bonuses = self._bonuses, []
        if bonuses:
            self.logger.record_mean("intrinsic/bonus_mean", float(np.mean(bonuses)))
            self.logger.record_mean("intrinsic/bonus_abs_mean", float(np.abs(bonuses).mean()))
        for name, value in self.wrapper.intrinsic_reward.figures().items():
            self.logger.record(f"intrinsic/{name}", value)
        if self._coverage.count:
            self.logger.record("intrinsic/coverage", self._coverage.count)
        if self.first_reward_step is not None:
            self.logger.record("intrinsic/first_reward_step", self.first_reward_step)
