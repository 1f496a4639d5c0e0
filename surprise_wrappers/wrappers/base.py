"""What the three wrappers share."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from surprise_wrappers.encoding.recorder import Recorder
from surprise_wrappers.internals import built_by_the_zoo, outer_layers
from surprise_wrappers.options import Options, Schedule
from surprise_wrappers.reward import IntrinsicReward
from surprise_wrappers.wrappers.order import refuse_outer_layers

WRAPPED_TWICE = "This env already pays an intrinsic reward, and would pay it twice. Keep one of the two wrappers."


def refuse_zoo_wrapper_keys() -> None:
    """Call from a wrapper's constructor. The zoo tells a wrapper nothing, so only the caller gives it away."""
    if built_by_the_zoo(2):
        raise ValueError(
            "The zoo applies env_wrapper and vec_env_wrapper to evaluation and to enjoy too, where the bonus "
            "would count as return. Remove that entry and add this one, which wraps the training env alone:\n"
            "  callback:\n    - surprise_wrappers.IntrinsicRewardCallback: {bonus: auto}"
        )


class BonusWrapper:
    """Gives every wrapper the controls of its ``intrinsic_reward``."""

    def _set_up(
        self, observation_space: spaces.Space, action_space: spaces.Space, num_envs: int, name: str, options: Options
    ) -> None:
        self.intrinsic_reward = reward = IntrinsicReward(observation_space, action_space, num_envs, **options)
        self._recorder = Recorder(reward.encoder, num_envs, name, reward.bonus.uses_raw_obs)
        reward.on_loaded = self._recorder.use
        self._task_weight = reward.settings.extrinsic_weight
        self._checked_order: list[int] = []

    def _check_order(self) -> bool:
        """Call from ``reset``. Returns whether an SB3 VecEnv is among the callers."""
        layers, under_sb3 = outer_layers(1)
        if (order := [*map(id, layers), under_sb3]) != self._checked_order:
            refuse_outer_layers(layers, type(self).__name__, under_sb3)
            self._checked_order = order
        return under_sb3

    def begin_episodes(self, obs: Any, mask: np.ndarray | None = None) -> None:
        """The envs of ``mask``, or all, have been reset to these observations."""
        self.intrinsic_reward.reset(mask)
        self._recorder.reset(obs, mask)

    def _total(self, task_rewards: Any, bonuses: Any) -> Any:
        return (task_rewards if self._task_weight == 1 else self._task_weight * task_rewards) + bonuses

    def _relabel(self, task_rewards: Any, infos: Any) -> Any:
        """The rewards of hindsight-relabelled transitions, each with the bonus that it was paid."""
        single = isinstance(infos, Mapping)
        try:
            bonuses = infos["intrinsic_reward"] if single else np.array([info["intrinsic_reward"] for info in infos])
        except KeyError, TypeError:
            raise ValueError(
                "compute_reward needs each step's info to include its bonus. With HER, pass "
                "replay_buffer_kwargs=dict(copy_info_dict=True). For the task's reward alone, "
                "call env.unwrapped.compute_reward."
            ) from None
        return self._total(task_rewards, bonuses)

    @property
    def eta(self) -> float | Schedule:
        """A number, or a function of the transitions seen. A new one takes effect at the next step."""
        return self.intrinsic_reward.eta

    @eta.setter
    def eta(self, eta: float | Schedule) -> None:
        self.intrinsic_reward.eta = eta

    @property
    def frozen(self) -> bool:
        return self.intrinsic_reward.frozen

    def freeze(self) -> None:
        """Stop learning. The bonus is still paid, from what has been learned."""
        self.intrinsic_reward.freeze()

    def unfreeze(self) -> None:
        """Learn again."""
        self.intrinsic_reward.unfreeze()

    def save_state(self, path: str | os.PathLike[str]) -> None:
        """Write all that has been learned, the generator and the memory to exactly this path."""
        self.intrinsic_reward.save_state(path)

    def load_state(self, path: str | os.PathLike[str]) -> None:
        """Go on from a saved state, with this wrapper's options. A file that is damaged or differs changes nothing."""
        self.intrinsic_reward.load_state(path)
