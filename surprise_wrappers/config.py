"""The options that all wrappers take, checked once."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

import psutil
import pydantic
import torch
from pydantic import BeforeValidator, Field


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of an error message: the closest of the choices, if one is close, and then all of them."""
    choices = list(choices)
    close = get_close_matches(word.lower(), choices, n=1)
    guess = f"Did you mean {close[0]!r}? " if close else ""
    return f"{guess}Choose from: {', '.join(choices)}."


def _number(value: Any) -> Any:
    """YAML reads ``1e5`` as text, and ``yes`` as a truth value that would pass for 1."""
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return float(value) if isinstance(value, str) and not value.isdigit() else value


def _names(value: Any) -> Any:
    return [str(name) for name in (value if isinstance(value, Iterable) and not isinstance(value, str) else [value])]


Real = Annotated[float, BeforeValidator(_number), Field(allow_inf_nan=False)]
Share = Annotated[Real, Field(ge=0, le=1)]
Whole = Annotated[int, BeforeValidator(_number), Field(ge=0)]
Count = Annotated[Whole, Field(ge=1)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names), Field(min_length=1)]
Part = Literal["surprisal", "novelty", "frontier", "reward_scale", "fade"]  # of bonus="auto"


class Options(pydantic.BaseModel, frozen=True):
    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        """Check a user's keyword arguments. The error names each one at fault."""
        for name in options.keys() - cls.model_fields.keys():
            raise ValueError(f"Unknown option {name!r}. {suggestion(name, cls.model_fields)}")
        try:
            return cls(**options)
        except pydantic.ValidationError as error:
            faults = {fault["loc"][0]: fault["msg"].removeprefix("Value error, ") for fault in error.errors()}
            lines = (f"Bad option {name}={options[str(name)]!r}: {why}." for name, why in faults.items())
            raise ValueError("\n".join(lines)) from None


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
    ("bonus", "salient_event"): {"eta": 1.0},
}
# The options that only one choice reads.
_READ_BY = {
    ("bonus", "auto"): ["without"],
    ("fit", "adam"): ["learning_rate"],
    ("fit", "trust_region"): ["target_kl", "l2_penalty", "fisher_subsample"],
    ("scaling", "standard"): ["clip"],
    ("scaling", "paper"): ["nonnegative_mean"],
}
# The options that a bonus has no use for.
_OF_THE_DYNAMICS_MODEL = ["replay", "networks", "target", "fit"]
_UNREAD_BY = {"auto": ["scaling"], **dict.fromkeys(["rnd", "icm", "disagreement"], _OF_THE_DYNAMICS_MODEL)}
_WITHOUT_A_MODEL = {"bonus", "eta", "extrinsic_weight", "obs_keys", "max_memory", "device", "seed"}


class Settings(Options, frozen=True):
    """Every option, with its default. docs/usage.md says what each one does."""

    bonus: Any = "auto"
    eta: Annotated[Real, Field(ge=0)] = 0.03
    extrinsic_weight: Real = 1.0
    without: Annotated[tuple[Part, ...], BeforeValidator(_names)] = ()
    lag: Annotated[Count, Field(le=1000)] = 1
    clip: Annotated[Real, Field(gt=0)] = 5.0
    obs_keys: Names | None = None
    net_arch: tuple[Count, ...] = (64, 64)
    learning_rate: Annotated[Real, Field(gt=0)] = 1e-3
    batch_size: Count = 128
    gradient_steps: Count = 20
    train_freq: Count | None = None
    learning_starts: Whole = 0
    buffer_size: Count | None = None
    replay: Literal["uniform", "prioritized"] = "uniform"
    max_memory: Count = 2**28
    device: str = "auto"
    seed: Whole | None = None
    preset: Literal["default", "paper"] = "default"
    networks: Literal["shared", "separate"] = "shared"
    target: Literal["change", "next_obs"] = "change"
    fit: Literal["adam", "trust_region"] = "adam"
    target_kl: Annotated[Real, Field(gt=0)] = 0.001
    l2_penalty: Annotated[Real, Field(ge=0)] = 1.0
    fisher_subsample: Annotated[Real, Field(gt=0, le=1)] = 1.0
    scaling: Literal["standard", "paper"] = "standard"
    nonnegative_mean: bool = True

    @pydantic.field_validator("device", mode="before")
    @classmethod
    def _available(cls, device: Any) -> str:
        if device != "auto":
            try:
                torch.zeros(1, device=device).item()
            except Exception as error:  # each torch backend fails with a type of its own
                raise ValueError(
                    f"torch cannot use it here ({str(error).splitlines()[0]}). "
                    "Pass 'cpu', or 'auto' to use a GPU only where there is one"
                ) from error
        return str(torch.device(device)) if device != "auto" else "auto"

    @pydantic.field_validator("max_memory")
    @classmethod
    def _fits(cls, max_memory: int) -> int:
        if max_memory > (total := psutil.virtual_memory().total):
            raise ValueError(f"this machine has only {total:,} bytes of memory")
        return max_memory

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        for (name, choice), defaults in _IMPLIED.items():
            if options.get(name) == choice:
                options = {**defaults, **options}
        settings = super().parse(options)
        for (name, choice), dependants in _READ_BY.items():
            for option in dependants:
                if getattr(settings, name) != choice and getattr(settings, option) != cls.model_fields[option].default:
                    raise ValueError(f"{option} has no effect unless {name}={choice!r}. Remove it, or pass that too.")
        for option in _UNREAD_BY.get(str(settings.bonus), ()):
            if (value := getattr(settings, option)) != cls.model_fields[option].default:
                raise ValueError(f"{option}={value!r} does not go with bonus={settings.bonus!r}. Change one of them.")
        if settings.bonus == "salient_event":
            for option in settings.model_dump(exclude=_WITHOUT_A_MODEL, exclude_defaults=True):
                raise ValueError(f"{option} has no effect on bonus='salient_event', which fits no model. Remove it.")
        return settings

    def torch_device(self) -> torch.device:
        if self.device == "auto":
            return torch.device("cuda" if torch.cuda.is_available() else "cpu")
        return torch.device(self.device)
