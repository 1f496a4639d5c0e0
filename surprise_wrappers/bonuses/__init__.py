"""The bonuses, by name."""

from collections.abc import Callable

import numpy as np

from surprise_wrappers.bonuses.auto.mix import Auto
from surprise_wrappers.bonuses.base import Bonus, StandaloneBonus
from surprise_wrappers.bonuses.disagreement import Disagreement
from surprise_wrappers.bonuses.icm import ICM
from surprise_wrappers.bonuses.learning_progress import LearningProgress
from surprise_wrappers.bonuses.prediction_error import PredictionError
from surprise_wrappers.bonuses.random import RandomSurprisal
from surprise_wrappers.bonuses.rnd import RND
from surprise_wrappers.bonuses.salient_event import SalientEvent
from surprise_wrappers.bonuses.surprisal import Surprisal
from surprise_wrappers.config import Settings, suggestion
from surprise_wrappers.transitions import Layout

BONUSES: dict[str, Callable[[Settings, Layout, np.dtype, int], Bonus | StandaloneBonus]] = {
    "auto": Auto,
    "surprisal": lambda *_: Surprisal(),
    "learning_progress": lambda settings, *_: LearningProgress(settings.lag),
    "prediction_error": lambda *_: PredictionError(),
    "random": lambda *_: RandomSurprisal(),
    "rnd": lambda *_: RND(),
    "icm": lambda *_: ICM(),
    "disagreement": lambda *_: Disagreement(),
    "salient_event": lambda settings, layout, *_: SalientEvent(settings, layout),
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


def make_bonus(settings: Settings, layout: Layout, dtype: np.dtype, num_envs: int) -> Bonus | StandaloneBonus:
    """The object that ``settings.bonus`` names or is."""
    check_bonus(settings)
    choice = settings.bonus
    return BONUSES[choice](settings, layout, dtype, num_envs) if isinstance(choice, str) else choice
