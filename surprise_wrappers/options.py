"""The options of ``IntrinsicReward``, the wrappers and the callback: their types, defaults and meanings."""

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypedDict, get_args, get_type_hints

import psutil
import torch
from pydantic import AfterValidator, Field, PlainValidator

from surprise_wrappers.support.parsing import (
    CheckedOptions,
    Count,
    NonNegative,
    Positive,
    Real,
    Whole,
    names,
    non_negative,
    suggestion,
)

Schedule = Callable[[int], float]
SuccessTest = Callable[[float, bool, dict[str, Any]], bool]
Part = Literal["novelty", "surprisal", "frontier", "action_surprisal", "reward_scale", "fade"]


def checked_eta(eta: Any) -> float | Schedule:
    return eta if callable(eta) else non_negative(eta, "eta")


def _usable(device: Any) -> str:
    """Counting the GPUs does not start CUDA, which would break the workers of a later fork."""
    kind, _, index = str(device).partition(":")
    gpu = kind == "cuda" and (index or "0").isdigit() and int(index or 0) < torch.cuda.device_count()
    if not (gpu or kind == "cpu" or device == "auto"):
        why = "there is no such GPU here" if kind == "cuda" else "the bonus runs on the CPU and on CUDA only"
        raise ValueError(f"{why}. Pass 'cpu', or 'auto' to use a CUDA GPU only where there is one")
    return str(device)


def _within_the_machine(size: int | None) -> int | None:
    if size and size > (total := psutil.virtual_memory().total):
        raise ValueError(f"this machine has only {total:,} bytes of memory")
    return size


def _some_names(value: Any) -> tuple[str, ...] | None:
    if value is not None and not names(value):
        raise ValueError("name at least one part of the observation")
    return None if value is None else tuple(names(value))


def _parts(value: Any) -> tuple[str, ...]:
    for name in set(names(value)) - set(get_args(Part)):
        raise ValueError(f"there is no part {name!r}. {suggestion(name, get_args(Part))[:-1]}")
    return tuple(names(value))


def _key_or_function(success: Any) -> Any:
    if not (success is None or isinstance(success, str) or callable(success)):
        raise ValueError("expected a key of the info, or a function (reward, terminated, info) -> bool")
    return success


def _about(default: Any, meaning: str, **limits: Any) -> Any:
    return Field(default=default, description=meaning, **limits)


# fmt: off
class Options(TypedDict, total=False):
    """The one source of the options. ``Settings``, ``help`` and the table in docs/usage.md are made from it."""

    bonus: Annotated[str | Mapping[Any, float] | object, PlainValidator(lambda bonus: bonus), _about("auto",
        'A name such as `"surprisal"`, a mapping of bonuses to shares, a `Bonus` or its class, or `"module:Name"`.')]
    eta: Annotated[float | Schedule, PlainValidator(checked_eta), _about(0.03,
        'The bonus\'s standard deviation beside rewards of about 1, or a function of the transitions seen that gives '
        'it. `"auto"` multiplies it by its adaptive weight, and gives its two terms a quarter and a sixth of that.')]
    extrinsic_weight: Annotated[Real, _about(1.0,
        "Multiplies the task's reward. 0 gives pure exploration.")]
    success: Annotated[str | SuccessTest | None, PlainValidator(_key_or_function), _about(None,
        "What marks a step as a success: a key of the info, or a function `(reward, terminated, info) -> bool`. By "
        'default it is `"is_success"` or `"success"` if the env gives one, and is otherwise judged from the reward.')]
    without: Annotated[Sequence[Part] | Part, PlainValidator(_parts), _about((),
        'Parts of `"auto"` to leave out: `"novelty"`, `"frontier"`, `"action_surprisal"`, `"reward_scale"`, `"fade"`, '
        'and `"surprisal"`, which is the dynamics model and its say in what counts as new.')]
    lag: Annotated[Count, _about(1,
        "For learning progress: how many fits back the older model is, up to 1,000.", le=1000)]
    clip: Annotated[Positive, _about(5.0,
        "Raw values are clipped this many deviations from their mean.")]
    obs_keys: Annotated[Sequence[str | int] | int | None, PlainValidator(_some_names), _about(None,
        'What the bonus sees, if not everything: keys (`"image"`), nested keys (`"arm.joints"`), flat entries '
        '(`[0, 2]`), or entries of a key (`"observation.3"`).')]
    encoder: Annotated[Literal["fixed", "random", "inverse_dynamics"], _about("fixed",
        'What the bonus sees of an image: random features and the centroid of each shade, the random features alone, '
        "or a code that is trained to tell the action.")]
    net_arch: Annotated[Sequence[Count], AfterValidator(tuple), _about((64, 64),
        "The model's hidden layers.")]
    learning_rate: Annotated[Positive, _about(1e-3,
        "Adam's step size.")]
    batch_size: Annotated[Count | None, _about(None,
        "Transitions in each gradient step. By default 128, and more in proportion where many envs make "
        "`train_freq` larger, up to 4,096.")]
    gradient_steps: Annotated[Count, _about(20,
        "Steps in each fit.")]
    train_freq: Annotated[Count | None, _about(None,
        "Transitions between fits, counted over all envs. By default 5,000, or 32 for each env if that is more, and "
        "fewer if they would take over a quarter of `max_memory`.")]
    learning_starts: Annotated[Whole, _about(0,
        "No fit comes before this many transitions.")]
    buffer_size: Annotated[Count | None, _about(None,
        "Transitions in the replay memory. By default 1,000,000, or as many as fit in `max_memory`.")]
    replay: Annotated[Literal["uniform", "prioritized"], _about("uniform",
        '`"prioritized"` fits the model more often on the transitions that it predicts worst.')]
    max_memory: Annotated[Count | None, AfterValidator(_within_the_machine), _about(None,
        "The cap, in bytes, on transitions and model together. Settings that need more are refused. By default "
        "256 MiB, or 256 KiB for each env if that is more.")]
    device: Annotated[str | torch.device, PlainValidator(_usable), _about("auto",
        'Where networks are fitted: `"cpu"`, `"cuda"` or `"cuda:1"`. `"auto"` follows the agent if there is a '
        "callback, and otherwise takes CUDA if there is a GPU.")]
    seed: Annotated[Whole | None, _about(None,
        "Seeds the bonus's own generator. By default it follows the seed given to the agent or to `reset`.")]
    preset: Annotated[Literal["default", "paper"], _about("default",
        '`"paper"` makes the second choice of `networks`, `target`, `fit` and `scaling`, with `bonus="surprisal"` '
        "and a `buffer_size` of up to 5,000,000.")]
    networks: Annotated[Literal["shared", "separate"], _about("shared",
        '`"separate"` gives the mean and the log deviation a network each.')]
    target: Annotated[Literal["change", "next_obs"], _about("change",
        "The model predicts s' - s in standard units. With `\"next_obs\"` it predicts s' in the env's units.")]
    fit: Annotated[Literal["adam", "trust_region"], _about("adam",
        '`"trust_region"` takes KL-constrained second-order steps: by default one a fit, on a batch of 5,000.')]
    target_kl: Annotated[Positive, _about(0.001,
        "For that fit: the most that a step may move the model, in mean KL. The paper's kappa.")]
    l2_penalty: Annotated[NonNegative, _about(1.0,
        "For that fit: the loss gains half of this times the squared weights. The paper's alpha.")]
    fisher_subsample: Annotated[Positive, _about(1.0,
        "For that fit: the share of the batch that measures curvature.", le=1)]
    scaling: Annotated[Literal["standard", "paper"], _about("standard",
        '`"paper"` divides by the mean\'s size, and neither centres nor clips. The bonus is then surprisal by default, '
        "and `eta` is the paper's eta0, 0.001.")]
    nonnegative_mean: Annotated[bool, _about(True,
        "For that scaling: shift a negative mean up to 0, so that dying does not pay.")]
# fmt: on


# What a choice changes the defaults of other options to. Each choice may lead to later ones.
_IMPLIED: dict[tuple[str, str], dict[str, Any]] = {
    ("preset", "paper"): {
        "bonus": "surprisal",
        "networks": "separate",
        "target": "next_obs",
        "fit": "trust_region",
        "scaling": "paper",
    },
    ("fit", "trust_region"): {"batch_size": 5_000, "gradient_steps": 1},
    ("scaling", "paper"): {"bonus": "surprisal", "eta": 0.001},
}
# The options that only one choice reads.
_READ_BY = {
    ("fit", "adam"): ["learning_rate"],
    ("fit", "trust_region"): ["target_kl", "l2_penalty", "fisher_subsample"],
    ("scaling", "standard"): ["clip"],
    ("scaling", "paper"): ["nonnegative_mean"],
}


class Settings(CheckedOptions, frozen=True):
    """``Options`` once they are checked, with the defaults filled in."""

    __annotations__ = get_type_hints(Options, include_extras=True)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        for (name, choice), defaults in _IMPLIED.items():
            if options.get(name) == choice:
                options = {**defaults, **options}
        settings = super().parse(options)
        for (name, choice), dependants in _READ_BY.items():
            for option in filter(settings.changed, dependants):
                if getattr(settings, name) != choice:
                    raise ValueError(f"{option} has no effect unless {name}={choice!r}. Remove it, or pass that too.")
        return settings

    def changed(self, option: str) -> bool:
        return getattr(self, option) != Settings.model_fields[option].default


def takes_options[Documented: type](cls: Documented) -> Documented:
    """Spell out a constructor's ``**options`` in its signature and its class's docstring, for ``help``."""
    constructor, kinds = vars(cls)["__init__"], get_type_hints(Options)
    signature = inspect.signature(constructor)
    parameters, lines = list(signature.parameters.values())[:-1], [inspect.cleandoc(cls.__doc__ or ""), ""]
    for name, field in Settings.model_fields.items():
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=kinds[name])
        )
        lines.append(textwrap.fill(f":param {name}: {field.description}", 100, subsequent_indent="    "))
    constructor.__signature__, cls.__doc__ = signature.replace(parameters=parameters), "\n".join(lines)
    return cls
