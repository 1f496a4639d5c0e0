"""The bonuses, by name."""

from collections.abc import Callable

from surprise_wrappers.bonuses.base import Bonus, StandaloneBonus
from surprise_wrappers.bonuses.learning_progress import LearningProgress
from surprise_wrappers.bonuses.prediction_error import PredictionError
from surprise_wrappers.bonuses.random import RandomSurprisal
from surprise_wrappers.bonuses.salient_event import SalientEvent
from surprise_wrappers.bonuses.surprisal import Surprisal
from surprise_wrappers.config import Settings, suggestion
from surprise_wrappers.transitions import Layout

BONUSES: dict[str, Callable[[Settings, Layout], Bonus | StandaloneBonus]] = {
    "auto": lambda *_: Surprisal(),
    "surprisal": lambda *_: Surprisal(),
    "learning_progress": lambda settings, _: LearningProgress(settings.lag),
    "prediction_error": lambda *_: PredictionError(),
    "random": lambda *_: RandomSurprisal(),
    "salient_event": SalientEvent,
}


def check_bonus(settings: Settings) -> None:
    """Refuse what can be refused without an env."""
    choice = settings.bonus
    if isinstance(choice, str) and choice in BONUSES:
        lag = settings.lag if choice == "learning_progress" else 0
    elif isinstance(choice, Bonus) and not isinstance(choice, type):
        lag = choice.lag
    else:
        raise ValueError(
            f"Unknown bonus {choice!r}. {suggestion(str(choice), BONUSES)} "
            "A bonus of your own is an instance with `lag`, `centred` and `__call__(batch, model)`."
        )
    if settings.lag not in (1, lag):
        raise ValueError(f"lag has no effect on bonus={choice!r}. Remove it, or use bonus='learning_progress'.")


def make_bonus(settings: Settings, layout: Layout) -> Bonus | StandaloneBonus:
    """The object that ``settings.bonus`` names or is."""
    check_bonus(settings)
    return BONUSES[settings.bonus](settings, layout) if isinstance(settings.bonus, str) else settings.bonus
