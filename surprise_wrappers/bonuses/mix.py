"""Several bonuses as one."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from surprise_wrappers.bonuses.composite import Composite
from surprise_wrappers.bonuses.payment import Term
from surprise_wrappers.bonuses.registry import as_part
from surprise_wrappers.support.parsing import non_negative

NEGLIGIBLE = 1e-4  # a part with less of a share is not scored


class Mix(Composite):
    """The sum of each part's standardised value times its share, divided by the length of the vector of shares.

    Only the shares' ratios matter, and independent parts give a deviation of 1. A key is whatever ``bonus=`` takes.
    """

    def __init__(self, shares: Mapping[Any, float] | Iterable[tuple[Any, float]]) -> None:
        parts: dict[str, Composite] = {}
        self.shares: dict[str, float] = {}
        for choice, share in shares.items() if isinstance(shares, Mapping) else shares:
            part = as_part(choice)
            named, *others = part.sources().values()
            kind = re.sub(
                r"(?<=[a-z])(?=[A-Z].)", "_", (part if others else named).describe().partition("(")[0]
            ).lower()
            name = kind if kind not in parts else f"{kind}_{len(parts)}"
            parts[name], self.shares[name] = part, non_negative(share, f"The share of {part.describe()}")
        if not parts:
            raise ValueError("A mix needs at least one bonus, as in {'surprisal': 1, 'rnd': 0.5}.")
        super().__init__(parts)

    def present_shares(self) -> dict[str, float]:
        """A subclass can let the shares follow the parts' state. It is asked after each fit."""
        return self.shares

    def divisor(self, shares: dict[str, float]) -> float:
        return math.hypot(*(share for name, share in shares.items() if self.parts[name].active))

    def refresh(self) -> None:
        shares = self.present_shares()
        divisor = self.divisor(shares) or 1
        self._weights = {name: share / divisor for name, share in shares.items()}
        self.active = any(share and self.parts[name].active for name, share in shares.items())

    def terms(self) -> list[Term]:
        # A part that is not active may be waiting for the values that will set its scale, so it is scored too.
        return [
            Term(source, weight * factor)
            for name, weight in self._weights.items()
            if weight > NEGLIGIBLE * self.active
            for source, factor in self.parts[name].terms()
        ]


class Sum(Mix):
    """A mix whose shares multiply the parts as they are."""

    def divisor(self, shares: dict[str, float]) -> float:
        return 1.0
