"""The arms of a comparison: each bonus, under each combination of options."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from surprise_wrappers.bonuses.registry import BONUSES, first_eta, make_bonus, unused_options
from surprise_wrappers.experiments.job import NO_BONUS
from surprise_wrappers.options import Settings
from surprise_wrappers.support.parsing import suggestion
from zoo_configs.table import CALLBACK, Entry

Bonus = str | Mapping[str, float]


def take_bonus_out(entry: Entry) -> dict[str, Any]:
    """Remove our callback from a zoo entry, and return the options that it had."""
    callbacks = entry.get("callback") or []
    entry["callback"] = []
    options: dict[str, Any] = {}
    for callback in callbacks if isinstance(callbacks, list) else [callbacks]:
        name, given = next(iter(callback.items())) if isinstance(callback, dict) else (callback, {})
        if str(name).endswith(".IntrinsicRewardCallback"):
            options = given or {}
        else:
            entry["callback"].append(callback)
    return options


def _names(bonus: Bonus) -> list[str]:
    return list(bonus) if isinstance(bonus, Mapping) else [bonus]


def bonus_modules(entry: Entry) -> list[str]:
    """The user's modules that define the bonus of a job's entry."""
    ours = (each[CALLBACK] for each in entry["callback"] if isinstance(each, dict) and CALLBACK in each)
    return [name.partition(":")[0] for options in ours for name in _names(options["bonus"]) if ":" in name]


def _label(bonus: Bonus) -> str:
    for name in _names(bonus):
        if not isinstance(name, str) or name.startswith("__main__:"):
            raise ValueError(f"Runs have processes of their own, so name the bonus {name!r} as 'my_module:MyBonus'.")
        if ":" not in name and name not in BONUSES and bonus != NO_BONUS:
            raise ValueError(f"Unknown bonus {name!r}. {suggestion(name, [NO_BONUS, *BONUSES])}")
    return bonus if isinstance(bonus, str) else "+".join(f"{name}*{share}" for name, share in bonus.items())


def _unfit(bonus: Bonus, grid: Sequence[dict[str, Any]]) -> set[str]:
    """The options that have no effect on a bonus. Their values are checked even for the arm with none."""
    checked = [Settings.parse(point | {"bonus": bonus}) for point in grid]
    return {name for settings in checked if bonus != NO_BONUS for name in unused_options(settings)[1]}


def arms(bonuses: Sequence[Bonus], options: Mapping[str, Sequence[Any]], base: Mapping[str, Any]) -> dict[str, Any]:
    """Each arm's name and its checked wrapper options, which are None for the arm with no bonus."""
    for name in options.keys() & {"bonus", "device", "seed"}:
        raise ValueError(f"{name} is an argument of compare itself, so it cannot be one of the options.")
    base = {name: value for name, value in base.items() if name != "device"}  # it follows the agent's
    grid = [base | dict(zip(options, values, strict=True)) for values in itertools.product(*options.values())]
    labelled = {_label(bonus): bonus for bonus in bonuses}
    unfit = {label: _unfit(bonus, grid) for label, bonus in labelled.items()}
    # An option that fits no bonus stays, to be refused.
    nowhere = {name for name in grid[0] if all(name in each for label, each in unfit.items() if label != NO_BONUS)}
    found: dict[str, Any] = {}
    for (label, bonus), point in itertools.product(labelled.items(), grid):
        if bonus == NO_BONUS:
            found[label] = None
            continue
        chosen = {name: value for name, value in point.items() if name not in unfit[label] - nowhere}
        settings = Settings.parse(chosen | {"bonus": bonus})
        resolved = {name: list(value) if isinstance(value, tuple) else value for name, value in settings}
        resolved["eta"] = first_eta(settings, make_bonus(settings))
        varied = [f"{name}={resolved[name]}" for name in options if len(options[name]) > 1 and name in chosen]
        found[" ".join([label, *varied])] = resolved
    return found
