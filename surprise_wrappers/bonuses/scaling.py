"""From one bonus's raw values to the amount that is added to the reward."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from surprise_wrappers.bonuses.base import ArrayBonus, Bonus
from surprise_wrappers.bonuses.composite import Composite, Hook
from surprise_wrappers.bonuses.payment import Term
from surprise_wrappers.bonuses.protection import call_protected
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.options import Settings
from surprise_wrappers.support.arrays import Array, beside, join, to_host
from surprise_wrappers.support.state import checked, require

RESCORED_ROWS = 1024  # the most that are scored again after a fit
PAID_VALUES = 4096  # the latest ones, which set the scale of a bonus that is not scored again
LARGEST = float(np.finfo(np.float32).max)


class Scale(NamedTuple):
    """What a sample of raw values was like."""

    mean: float
    deviation: float
    clipped_mean: float

    @classmethod
    def of(cls, raw: np.ndarray, settings: Settings, smallest_deviation: float) -> Scale:
        raw = raw.astype(float)
        mean, deviation = float(raw.mean()), max(float(raw.std()), smallest_deviation)
        if settings.scaling == "paper":
            return cls(mean, max(1.0, abs(mean)), mean)
        reach = settings.clip * deviation
        # Centring after the clip keeps a heavy tail from turning into a cost of staying alive.
        return cls(mean, deviation, float(raw.clip(mean - reach, mean + reach).mean()))

    def limits(self, settings: Settings) -> tuple[float, float, float]:
        """The least and the most that a raw value counts as, and the one that is paid nothing."""
        if settings.scaling == "paper":
            return -LARGEST, LARGEST, min(self.mean, 0.0) if settings.nonnegative_mean else 0.0
        reach = settings.clip * self.deviation
        low, high = max(self.mean - reach, -LARGEST), min(self.mean + reach, LARGEST)
        return low, high, min(max(self.clipped_mean, low), high)


class Scaled(Composite):
    """Holds one plain bonus: checks its values, and standardises them if it is ``centred``."""

    def __init__(self, bonus: Bonus) -> None:
        super().__init__({"bonus": bonus})
        self.bonus = bonus

    @cached_property
    def episodic(self) -> bool:
        return self.bonus.episodic

    def _method(self, name: str) -> Any:
        return partial(self._call_protected, name) if self.bonus.protected else getattr(self.bonus, name)

    def _call_protected(self, name: str, *arguments: Any) -> Any:
        return call_protected(self.context, name, getattr(self.bonus, name), *arguments)

    def _hooks_of_parts(self, name: str) -> list[Hook]:
        return [] if getattr(type(self.bonus), name) is getattr(Bonus, name) else [self._method(name)]

    def setup(self) -> None:
        bonus = self.bonus
        bonus.context = self.context
        self._method("setup")()
        self.scale: Scale | None = None
        self.paid: list[Array] | None = [] if bonus.centred and not bonus.rescored else None
        self._episode_start = {name: deepcopy(getattr(bonus, name)[:1]) for name in bonus.per_env}
        self.refresh()

    def refresh(self) -> None:
        bonus, scale = self.bonus, self.scale
        self._scoring = bonus.active and (self.context.model.ready or not bonus.uses_model)
        self.active = self._scoring and (scale is not None or not bonus.centred)
        self.limits = (-LARGEST, LARGEST, 0.0) if scale is None else scale.limits(self.context.settings)

    def terms(self) -> list[Term]:
        return [Term(self, self.active / (self.scale.deviation if self.scale else 1))] * bool(self._scoring)

    def values(self, batch: Transitions) -> Array:
        """The raw values, as float32 of shape (n,) beside the batch's rows."""
        if batch.env_indices is None and self._episode_start:
            with self._as_first_steps():
                return self.values(replace(batch, env_indices=beside(np.zeros(len(batch), int), batch.rows)))
        raw = beside(self._method("score")(batch), batch.rows)
        if raw.shape != (len(batch.rows),):
            self._refuse(len(batch), raw)
        return raw.astype(np.float32, copy=False) if isinstance(raw, np.ndarray) else raw.float()

    def scorer(self, batch: Transitions, out: np.ndarray) -> Callable[[], Any]:
        # A subclass of a built-in bonus may have another score than the one that its scorer was written for.
        if isinstance(self.bonus, ArrayBonus) and type(self.bonus).__module__.startswith(f"{__package__}."):
            return self.bonus.scorer(batch, out)
        return lambda: out.__setitem__(..., self.values(batch))

    def kept(self, raw: np.ndarray) -> np.ndarray:
        return self.bonus.keep(raw)

    def rescore(self, batch: Transitions, kept: np.ndarray) -> np.ndarray:
        """A step of which an episodic bonus kept nothing, because it was not being scored, gets nothing from it."""
        if not self.episodic:
            return self.values(batch)
        return np.where(np.isnan(kept), self.limits[2], self._method("rescore")(batch, kept))

    def require_finite(self, raw: np.ndarray) -> None:
        if not np.isfinite(raw).all():
            self._refuse(len(raw), raw)

    def _refuse(self, count: int, raw: Array) -> None:
        raise ValueError(f"The bonus {self.describe()} must return {count} finite values, but returned {raw!r}.")

    @contextmanager
    def _as_first_steps(self) -> Iterator[None]:
        """Rows that belong to no env are all scored as env 0's, with its episode as it was at the start."""
        under_way = {name: getattr(self.bonus, name) for name in self._episode_start}
        vars(self.bonus).update(self._episode_start)
        try:
            yield
        finally:
            vars(self.bonus).update(under_way)

    def _paid_values(self) -> np.ndarray:
        kinds = groupby(self.paid or (), type)  # tensors come to the host in one copy
        data = (b"".join(run) if kind is bytes else to_host(join(list(run))).tobytes() for kind, run in kinds)
        values = np.frombuffer(b"".join(data), np.float32)
        return values[np.isfinite(values)][-PAID_VALUES:]

    def _rescored_values(self, history: History) -> np.ndarray:
        rows, settings = history.recent.rows, self.context.settings
        # After a short interval, the recent rows alone are too few to give a deviation.
        if len(rows) < (enough := min(history.budget.batch_size, RESCORED_ROWS, len(history.memory))):
            rows = np.concatenate([part.rows for part in history.stored(enough)])
        if len(rows) > RESCORED_ROWS and settings.scaling != "paper":
            rows = rows[self.context.rng.choice(len(rows), RESCORED_ROWS, replace=False)]
        self.require_finite(raw := self.values(Transitions(history.layout, rows)))
        return raw

    def fit(self, history: History) -> None:
        self._method("fit")(history)
        self.refresh()
        if self.paid is not None:
            self.paid[:] = [(raw := self._paid_values()).tobytes()]
        else:
            raw = self._rescored_values(history) if self.bonus.centred and self._scoring else np.zeros(0)
        if len(raw):
            self.scale = Scale.of(raw, self.context.settings, self.bonus.smallest_deviation)
            self.refresh()

    def sources(self) -> dict[str, Any]:
        return {"share": self}

    def describe(self) -> str:
        return self.bonus.describe()

    def state_dict(self) -> dict[str, Any]:
        return {"own": self.bonus.state_dict(), "scale": self.scale and list(self.scale), "paid": self._paid_values()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._method("load_state_dict")(state["own"])
        self.scale = None if state["scale"] is None else Scale(*map(float, state["scale"]))
        require(self.scale is None or (np.isfinite(self.scale).all() and self.scale.deviation > 0), "its scale is bad")
        if self.paid is not None:
            self.paid[:] = [checked("paid", state["paid"], np.zeros(0, np.float32)).tobytes()]
        self.refresh()
