"""A bonus that is made of others, and passes every call on to them."""

from collections.abc import Callable, Mapping
from typing import Any

from surprise_wrappers.bonuses.base import Bonus
from surprise_wrappers.bonuses.payment import Payment, Term
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.support.arrays import Array

Hook = Callable[[Any], None]


class Composite(Bonus):
    """Its values are standardised already. A subclass says in ``terms`` how its parts' values combine."""

    centred = protected = False
    weight = 1.0  # what it multiplies a deviation of 1 by, for the log

    def __init__(self, parts: Mapping[str, Bonus]) -> None:
        self.parts: dict[str, Any] = dict(parts)
        first, *others = each = self.parts.values()
        self.uses_model, self.lag = any(part.uses_model for part in each), max(part.lag for part in each)
        self.uses_memory = any(part.uses_memory or part.uses_model or part.rescored for part in each)
        self.uses_raw_obs = any(part.uses_raw_obs for part in each)
        self.takes_tensors = all(part.takes_tensors for part in each)
        self.default_eta = None if others else first.default_eta

    def terms(self) -> list[Term]:
        """The plain bonuses that are being scored, each with what multiplies its centred values."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Work out what depends on the parts' state and the options. It follows each setup, fit and load."""

    def hooks(self, name: str) -> list[Hook]:
        """The methods that one of this name comes down to. A step calls them directly, and skips the empty ones."""
        if getattr(type(self), name) is not getattr(Composite, name):
            return [getattr(self, name)]
        return self._hooks_of_parts(name)

    def _hooks_of_parts(self, name: str) -> list[Hook]:
        return [hook for part in self.parts.values() for hook in part.hooks(name)]

    def setup(self) -> None:
        for part in self.parts.values():
            part.context = self.context
            part.setup()
        self.refresh()

    def score(self, batch: Transitions) -> Array:
        return Payment(self.terms()).values(batch, 1.0)

    def follow(self, batch: Transitions) -> None:
        for hook in self._hooks_of_parts("follow"):
            hook(batch)

    def reset(self, ended: Array) -> None:
        for hook in self._hooks_of_parts("reset"):
            hook(ended)

    def learn(self, batch: Transitions) -> None:
        for hook in self._hooks_of_parts("learn"):
            hook(batch)

    def fit(self, history: History) -> None:
        for part in self.parts.values():
            part.fit(history)
        self.refresh()

    def figures(self) -> dict[str, float]:
        """With several parts, each plain bonus's figures start with its name."""
        return self._gather("figures")

    def sources(self) -> dict[str, Any]:
        """The plain bonuses inside it, each under the name by which its share is logged."""
        return self._gather("sources")

    def _gather(self, method: str) -> dict[str, Any]:
        gathered: dict[str, Any] = {}
        for name, part in self.parts.items():
            named = len(self.parts) == 1 or len(part.sources()) > 1
            for key, value in getattr(part, method)().items():
                gathered[key if named and key not in gathered else f"{name}_{key}"] = value
        return gathered

    def unused_options(self) -> set[str]:
        return set.intersection(*(part.unused_options() for part in self.parts.values()))

    def describe(self) -> str:
        return f"{type(self).__name__}({', '.join(sorted(part.describe() for part in self.parts.values()))})"

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {name: part.state_dict() for name, part in self.parts.items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        for name, part in self.parts.items():
            part.load_state_dict(state[name])
        self.refresh()
