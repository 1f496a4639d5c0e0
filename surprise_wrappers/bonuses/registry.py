"""From whatever ``bonus=`` was given to a bonus."""

import inspect
import pkgutil
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from surprise_wrappers.bonuses.base import Bonus
from surprise_wrappers.bonuses.composite import Composite
from surprise_wrappers.bonuses.encoded import Encoded
from surprise_wrappers.bonuses.scaling import Scaled
from surprise_wrappers.bonuses.short_form import BonusFunction, ShortForm
from surprise_wrappers.options import Schedule, Settings
from surprise_wrappers.support.parsing import suggestion

# Each name's module in this folder, and the class or function there that makes the bonus.
BONUSES = {
    "auto": "auto:auto",
    "surprisal": "surprisal:Surprisal",
    "learning_progress": "learning_progress:LearningProgress",
    "novelty": "novelty:Novelty",
    "frontier": "frontier:Frontier",
    "action_surprisal": "action_surprisal:ActionSurprisal",
    "prediction_error": "prediction_error:PredictionError",
    "random": "random:RandomSurprisal",
    "rnd": "rnd:RND",
    "icm": "icm:ICM",
    "disagreement": "disagreement:Disagreement",
    "e3b": "e3b:E3B",
    "noveld": "noveld:NovelD",
    "ride": "ride:RIDE",
    "re3": "re3:RE3",
    "pseudo_counts": "pseudo_counts:PseudoCounts",
    "ngu": "ngu:NGU",
    "salient_event": "salient_event:SalientEvent",
}
_MIX = "mix:Mix"
# The options that go to a class or function with a parameter of their name, and a bonus that has one.
_PASSED_ON = {"without": "auto", "lag": "learning_progress"}


def _load(name: str) -> Any:
    if name in BONUSES:
        return pkgutil.resolve_name(f"{__package__}.{BONUSES[name]}")
    if ":" not in name:
        return name
    try:
        return pkgutil.resolve_name(name.strip())
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"Cannot load the bonus {name!r}: {error}. Write module:Name, with the module installed or in the "
            "working folder. In a mapping, put a space between the colon and the share."
        ) from error


def _unused(bonus: Bonus) -> Bonus:
    """A bonus that already serves a run is copied, so that two runs never share a state."""
    context = getattr(bonus, "context", None)
    return bonus if context is None else deepcopy(bonus, {id(context): None})


def _build(choice: Any, options: Mapping[str, Any], taken: set[str]) -> Bonus:
    if isinstance(choice, Mapping):
        shares = [(_build(part, options, taken), share) for part, share in choice.items()]
        return pkgutil.resolve_name(f"{__package__}.{_MIX}")(shares)
    made = _load(choice) if isinstance(choice, str) else choice
    if inspect.isclass(made) or (isinstance(choice, str) and callable(made) and not isinstance(made, BonusFunction)):
        passed = options.keys() & inspect.signature(made).parameters.keys()
        taken |= passed
        try:
            inspect.signature(made).bind(**dict.fromkeys(passed))
        except TypeError as error:
            raise ValueError(f"Cannot make the bonus {choice!r}: {error}. Give that a default.") from None
        made = made(**{name: options[name] for name in passed})
    if isinstance(made, Bonus):
        return _unused(made)
    if isinstance(made, BonusFunction):
        return ShortForm(made)
    if isinstance(made, Mapping):
        return _build(made, options, taken)
    raise ValueError(
        f"Unknown bonus {choice!r}. {suggestion(str(choice), BONUSES)} A bonus of your own is a subclass of "
        "surprise_wrappers.Bonus, or an instance with `lag`, `centred` and `__call__(batch, model)`."
    )


def as_part(choice: Any) -> Composite:
    """Anything that ``bonus=`` takes, ready to be paid or to be part of another bonus."""
    bonus = _build(choice, {}, set())
    return bonus if isinstance(bonus, Composite) and type(bonus).score is Composite.score else Scaled(bonus)


def unused_options(settings: Settings) -> tuple[Composite, list[str]]:
    """The bonus that the settings name, and the options that were changed and have no effect on it."""
    options, taken = {name: getattr(settings, name) for name in _PASSED_ON if settings.changed(name)}, set[str]()
    bonus = as_part(_build(settings.bonus, options, taken))
    if settings.encoder == "inverse_dynamics":
        bonus = Encoded(bonus)
    if bonus.lag == settings.lag:
        taken.add("lag")
    return bonus, sorted(filter(settings.changed, bonus.unused_options() | (options.keys() - taken)))


def make_bonus(settings: Settings) -> Composite:
    bonus, unused = unused_options(settings)
    for option in unused:
        other = f", or use bonus={_PASSED_ON[option]!r}" if option in _PASSED_ON else ""
        raise ValueError(f"{option} has no effect on bonus={settings.bonus!r}. Remove it{other}.")
    return bonus


def first_eta(settings: Settings, bonus: Bonus) -> float | Schedule:
    return settings.eta if "eta" in settings.model_fields_set else bonus.default_eta or settings.eta
