"""The base class of every bonus, the built-in ones, and the parts that compose them."""

from surprise_wrappers.bonuses.action_surprisal import ActionSurprisal
from surprise_wrappers.bonuses.adaptive_weight import AdaptiveWeight, EarlyFade
from surprise_wrappers.bonuses.base import Bonus
from surprise_wrappers.bonuses.context import Context
from surprise_wrappers.bonuses.frontier import Frontier
from surprise_wrappers.bonuses.handover import Handover
from surprise_wrappers.bonuses.learning_progress import LearningProgress
from surprise_wrappers.bonuses.mix import Mix, Sum
from surprise_wrappers.bonuses.network_bonus import NetworkBonus
from surprise_wrappers.bonuses.networks import Networks, mean_squared_error
from surprise_wrappers.bonuses.novelty import Novelty
from surprise_wrappers.bonuses.surprisal import Surprisal
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.features import Features
from surprise_wrappers.models.history import History

__all__ = [
    "ActionSurprisal",
    "AdaptiveWeight",
    "Bonus",
    "Context",
    "EarlyFade",
    "Features",
    "Frontier",
    "Handover",
    "History",
    "LearningProgress",
    "Mix",
    "NetworkBonus",
    "Networks",
    "Novelty",
    "Sum",
    "Surprisal",
    "Transitions",
    "mean_squared_error",
]
