"""The options that all wrappers take, checked once."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any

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
Whole = Annotated[int, BeforeValidator(_number), Field(ge=0)]
Count = Annotated[Whole, Field(ge=1)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names), Field(min_length=1)]


class Settings(pydantic.BaseModel, frozen=True):
    """Every option, with its default. docs/usage.md says what each one does."""

    bonus: Any = "auto"
    eta: Annotated[Real, Field(ge=0)] = 0.03
    extrinsic_weight: Real = 1.0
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
    max_memory: Count = 2**28
    device: str = "auto"
    seed: Whole | None = None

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
    def parse(cls, options: Mapping[str, Any]) -> "Settings":
        """Check a user's keyword arguments. The error names each one at fault."""
        for name in options.keys() - cls.model_fields.keys():
            raise ValueError(f"Unknown option {name!r}. {suggestion(name, cls.model_fields)}")
        try:
            return cls(**options)
        except pydantic.ValidationError as error:
            faults = {fault["loc"][0]: fault["msg"].removeprefix("Value error, ") for fault in error.errors()}
            lines = (f"Bad option {name}={options[str(name)]!r}: {why}." for name, why in faults.items())
            raise ValueError("\n".join(lines)) from None

    def torch_device(self) -> torch.device:
        if self.device == "auto":
            return torch.device("cuda" if torch.cuda.is_available() else "cpu")
        return torch.device(self.device)
