"""From one bonus's raw values to the amount that is added to the reward."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from surprise_wrappers.bonuses.base import Bonus
from surprise_wrappers.bonuses.composite import Composite, Hook
from surprise_wrappers.bonuses.protection import call_protected
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.options import Settings
from surprise_wrappers.support.arrays import Array, beside, join, to_host
from surprise_wrappers.support.compiled import clip, compiled, elementwise
from surprise_wrappers.support.state import checked, require

RESCORED_ROWS = 1024  # the most that are scored again after a fit
PAID_VALUES, PAID_ENVS = 4096, 32  # the latest values that set a scale, and the most that one step gives
LARGEST = float(np.finfo(np.float32).max)
FLOAT32 = np.dtype(np.float32)


class Scale(NamedTuple):
    """What a sample of raw values was like."""

    mean: float
    deviation: float
    clipped_mean: float

    @classmethod
    def of(cls, raw: np.ndarray, settings: Settings, smallest_deviation: float) -> "Scale":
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


@elementwise
def _scaled(raw: Any, low: float, high: float, centre: float, factor: float) -> Any:
    return (clip(raw, low, high) - centre) * factor


@compiled
def _add_scaled(out: np.ndarray, raw: np.ndarray, limits: np.ndarray, factor: float) -> bool:
    """Returns whether the raw values were finite."""
    finite, (low, high, centre) = True, limits
    for row in range(len(out)):
        out[row] += _scaled(raw[row], low, high, centre, np.float32(factor))
        finite &= abs(raw[row]) < math.inf
    return finite


class Scaled(Composite):
    """Holds one plain bonus: checks its values, and standardises them if it is ``centred``."""

    def __init__(self, bonus: Bonus) -> None:
        super().__init__({"bonus": bonus})
        self.bonus = bonus

    def _method(self, name: str) -> Any:
        method = getattr(self.bonus, name)
        return partial(self._call_protected, name) if self.bonus.protected else method

    def _call_protected(self, name: str, *arguments: Any) -> Any:
        return call_protected(self.context, name, getattr(self.bonus, name), *arguments)

    def _hooks_of_parts(self, name: str) -> list[Hook]:
        hooks = [] if getattr(type(self.bonus), name) is getattr(Bonus, name) else [self._method(name)]
        return [self._note_paid, *hooks] if name == "learn" and self._scaled_as_paid else hooks

    @property
    def _scaled_as_paid(self) -> bool:
        return self.bonus.centred and not self.bonus.rescored

    def setup(self) -> None:
        self.bonus.context, self._score = self.context, self._method("score")
        self._method("setup")()
        self.scale: Scale | None = None
        self._paid: list[Array] = [np.zeros(0, np.float32)]
        self._latest: Array = None  # the raw values of the step under way
        self._episode_start = {name: deepcopy(getattr(self.bonus, name)[:1]) for name in self.bonus.per_env}
        self.refresh()

    def refresh(self) -> None:
        bonus, scale = self.bonus, self.scale
        self._scoring = bonus.active and (self.context.model.ready or not bonus.uses_model)
        self.active = self._scoring and (scale is not None or not bonus.centred)
        limits = (-LARGEST, LARGEST, 0.0) if scale is None else scale.limits(self.context.settings)
        self._limits, self._factor = np.array(limits, np.float32), self.active / (scale.deviation if scale else 1)

    def add_to(self, out: Array, batch: Transitions, weight: float) -> None:
        if not self._scoring:
            return
        if batch.env_indices is not None:
            raw = self._latest = self._values(batch)
        else:
            with self._as_first_steps(batch) as first_steps:
                raw = self._values(first_steps)
        if not isinstance(out, np.ndarray):
            out += _scaled(raw, *self._limits.tolist(), weight * self._factor)
        elif not _add_scaled(out, raw, self._limits, weight * self._factor):
            self._refuse(len(out), raw)

    def _values(self, batch: Transitions) -> Array:
        raw, rows = self._score(batch), batch.rows
        if type(raw) is not np.ndarray or raw.dtype is not FLOAT32:
            raw = beside(raw, rows)
            raw = raw.astype(np.float32) if isinstance(raw, np.ndarray) else raw.float()
        if raw.ndim != 1 or len(raw) != len(rows):
            self._refuse(len(rows), raw)
        return raw

    def _refuse(self, count: int, raw: Array) -> None:
        raise ValueError(f"The bonus {self.describe()} must return {count} finite values, but returned {raw!r}.")

    @contextmanager
    def _as_first_steps(self, batch: Transitions) -> Iterator[Transitions]:
        """Rows that belong to no env are all scored as env 0's, with its episode as it was at the start."""
        under_way = {name: getattr(self.bonus, name) for name in self._episode_start}
        vars(self.bonus).update(self._episode_start)
        try:
            yield replace(batch, env_indices=beside(np.zeros(len(batch), int), batch.rows)) if under_way else batch
        finally:
            vars(self.bonus).update(under_way)

    def _note_paid(self, batch: Transitions) -> None:
        raw, self._latest = self._latest, None
        if raw is not None:  # a few envs stand for many, so that the sample spans more than a moment of their episodes
            raw = raw if len(raw) <= PAID_ENVS else raw[:: -(-len(raw) // PAID_ENVS)]
            self._paid.append(raw.copy() if isinstance(raw, np.ndarray) else raw.clone())

    def _paid_values(self) -> np.ndarray:
        if len({type(each) for each in self._paid[1:]}) == 1:  # one copy from a device
            self._paid[1:] = [join(self._paid[1:])]
        values = np.concatenate([to_host(each) for each in self._paid])
        return values[np.isfinite(values)][-PAID_VALUES:]

    def _rescored_values(self, history: History) -> np.ndarray:
        rows, settings = history.recent.rows, self.context.settings
        # After a short interval, the recent rows alone are too few to give a deviation.
        if len(rows) < (enough := min(history.budget.batch_size, RESCORED_ROWS, len(history.memory))):
            rows = np.concatenate([part.rows for part in history.stored(enough)])
        if len(rows) > RESCORED_ROWS and settings.scaling != "paper":
            rows = rows[self.context.rng.choice(len(rows), RESCORED_ROWS, replace=False)]
        with self._as_first_steps(Transitions(history.layout, rows)) as batch:
            raw = self._values(batch)
        if not np.isfinite(raw).all():
            self._refuse(len(raw), raw)
        return raw

    def fit(self, history: History) -> None:
        self._method("fit")(history)
        self.refresh()
        if self._scaled_as_paid:
            self._paid = [raw := self._paid_values()]
        else:
            raw = self._rescored_values(history) if self.bonus.centred and self._scoring else np.zeros(0)
        if len(raw):
            self.scale = Scale.of(raw, self.context.settings, self.bonus.smallest_deviation)
            self.refresh()

    def describe(self) -> str:
        return self.bonus.describe()

    def state_dict(self) -> dict[str, Any]:
        return {"own": self.bonus.state_dict(), "scale": self.scale and list(self.scale), "paid": self._paid_values()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._method("load_state_dict")(state["own"])
        self.scale = None if state["scale"] is None else Scale(*map(float, state["scale"]))
        require(self.scale is None or (np.isfinite(self.scale).all() and self.scale.deviation > 0), "its scale is bad")
        self._paid = [checked("paid", state["paid"], self._paid[0])]
        self.refresh()
