"""Options as people type them, and errors that name the one at fault."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

import pydantic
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


def names(value: Any) -> list[str]:
    """One name, or several."""
    return [str(name) for name in (value if isinstance(value, Iterable) and not isinstance(value, str) else [value])]


Real = Annotated[float, BeforeValidator(_number), Field(allow_inf_nan=False)]
NonNegative = Annotated[Real, Field(ge=0)]
Positive = Annotated[Real, Field(gt=0)]
Share = Annotated[Real, Field(ge=0, le=1)]
Whole = Annotated[int, BeforeValidator(_number), Field(ge=0)]
Count = Annotated[Whole, Field(ge=1)]

_NON_NEGATIVE = pydantic.TypeAdapter(NonNegative)


def non_negative(value: Any, what: str) -> float:
    try:
        return _NON_NEGATIVE.validate_python(value)
    except pydantic.ValidationError:
        raise ValueError(f"{what} must be a finite number, greater than or equal to 0, but is {value!r}") from None


class CheckedOptions(pydantic.BaseModel, frozen=True):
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
