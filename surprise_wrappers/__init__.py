"""Surprise as an exploration bonus for unmodified Stable-Baselines3 agents.

Importing this package also registers the ``surprise/...`` tasks.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import surprise_envs  # noqa: F401

if TYPE_CHECKING:
    from surprise_wrappers import vector
    from surprise_wrappers.bonuses.base import Bonus
    from surprise_wrappers.replay.buffer import PrioritizedReplayBuffer
    from surprise_wrappers.replay.callback import PrioritizedReplayCallback
    from surprise_wrappers.replay.intrinsic import IntrinsicReplayBuffer
    from surprise_wrappers.reward import IntrinsicReward
    from surprise_wrappers.skills.learner import OptionLearner
    from surprise_wrappers.wrappers.callback import IntrinsicRewardCallback
    from surprise_wrappers.wrappers.single import IntrinsicRewardWrapper
    from surprise_wrappers.wrappers.vec_env import VecIntrinsicRewardWrapper

__version__ = "0.2.0"
__all__ = [
    "Bonus",
    "IntrinsicReplayBuffer",
    "IntrinsicReward",
    "IntrinsicRewardCallback",
    "IntrinsicRewardWrapper",
    "OptionLearner",
    "PrioritizedReplayBuffer",
    "PrioritizedReplayCallback",
    "VecIntrinsicRewardWrapper",
    "vector",
]

# Exports load on first use, because importing torch and SB3 takes over a second.
_HOMES = {
    "Bonus": "bonuses.base",
    "IntrinsicReplayBuffer": "replay.intrinsic",
    "IntrinsicReward": "reward",
    "IntrinsicRewardCallback": "wrappers.callback",
    "IntrinsicRewardWrapper": "wrappers.single",
    "OptionLearner": "skills.learner",
    "PrioritizedReplayBuffer": "replay.buffer",
    "PrioritizedReplayCallback": "replay.callback",
    "VecIntrinsicRewardWrapper": "wrappers.vec_env",
}


def __getattr__(name: str) -> Any:
    if name == "vector":
        return import_module(f"{__name__}.vector")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
