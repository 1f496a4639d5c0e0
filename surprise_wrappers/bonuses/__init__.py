"""The bonuses, by name."""

from collections.abc import Callable

from surprise_wrappers.bonuses.base import Bonus
from surprise_wrappers.bonuses.learning_progress import LearningProgress
from surprise_wrappers.bonuses.prediction_error import PredictionError
from surprise_wrappers.bonuses.random import RandomSurprisal
from surprise_wrappers.bonuses.surprisal import Surprisal
from surprise_wrappers.config import Settings, suggestion

BONUSES: dict[str, Callable[[Settings], Bonus]] = {
    "auto": lambda settings: Surprisal(),
    "surprisal": lambda settings: Surprisal(),
    "learning_progress": lambda settings: LearningProgress(settings.lag),
    "prediction_error": lambda settings: PredictionError(),
    "random": lambda settings: RandomSurprisal(),
}


def make_bonus(settings: Settings) -> Bonus:
    """The object that ``settings.bonus`` names or is."""
    choice = settings.bonus
    if isinstance(choice, str) and choice in BONUSES:
        bonus = BONUSES[choice](settings)
    elif isinstance(choice, Bonus) and not isinstance(choice, type):
        bonus = choice
    else:
        raise ValueError(
            f"Unknown bonus {choice!r}. {suggestion(str(choice), BONUSES)} "
            "A bonus of your own is an instance with `lag`, `centred` and `__call__(batch, model)`."
        )
    if settings.lag != 1 and settings.lag != bonus.lag:
        raise ValueError(f"lag has no effect on bonus={choice!r}. Remove it, or use bonus='learning_progress'.")
    return bonus
