"""Shows a bonus each image as a learned code."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from surprise_wrappers.bonuses.composite import Composite
from surprise_wrappers.bonuses.inverse_dynamics import CODE, InverseDynamics
from surprise_wrappers.bonuses.payment import Source, Term
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.dynamics import DynamicsModel
from surprise_wrappers.models.history import History
from surprise_wrappers.models.memory import Memory
from surprise_wrappers.models.units import Moments
from surprise_wrappers.support.arrays import Array, DeviceCopies, join

GROWTH = 1.4  # of the data, before newer weights come into use
FITS = 5  # of the encoder for each of the bonus's, since it has many more inputs

Code = Callable[[Transitions], Transitions]


class _CodedMemory(Memory):
    """Encodes rows as they are taken."""

    def __init__(self, history: History, code: Code, moments: Moments) -> None:
        self._history, self._code, self._moments = history, code, moments

    def __len__(self) -> int:
        return len(self._history.memory)

    def take(self, ages: np.ndarray) -> np.ndarray:
        batch = self._history.transitions(self._history.memory.take(ages))
        return (self._code(batch).rows - self._moments.origin).astype(np.float32, copy=False)


class _CodedSource:
    def __init__(self, source: Any, code: Code) -> None:
        self._source, self._code = source, code

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_source"), name)

    def values(self, batch: Transitions) -> Array:
        return self._source.values(self._code(batch))

    def scorer(self, batch: Transitions, out: np.ndarray) -> Callable[[], Any]:
        return lambda: np.copyto(out, self.values(batch))

    def rescore(self, batch: Transitions, kept: np.ndarray) -> np.ndarray:
        return self._source.rescore(self._code(batch), kept)


class Encoded(Composite):
    """The code is trained to tell the action from s and s'. The memory holds thumbnails, so it never goes stale.

    The encoder learns at each fit, but its weights come into use only now and then, since counts are then made anew.
    """

    saved = "learner", "in_use", "in_use_since", "moments", "model"

    def __init__(self, bonus: Composite) -> None:
        self.bonus = bonus
        super().__init__({"bonus": bonus})
        self._inner_uses_model, self.uses_model, self.uses_memory = self.uses_model, False, True
        self._sources = {source: _CodedSource(source, self._coded_once) for source in bonus.sources().values()}

    def setup(self) -> None:
        context, outer = self.context, self.context.layout
        others = np.setdiff1d(range(outer.obs_width), outer.image_entries).astype(int)
        # The columns that are passed on as they are: up to the action's last, and then the changes.
        self._passed = np.r_[others, outer.obs_width : outer.change_start], outer.change_start + others
        layout = replace(outer, obs_width=CODE + len(others), image_entries=())
        self.learner, self.in_use, self.in_use_since = InverseDynamics(), InverseDynamics(), 0
        for each in (self.learner, self.in_use):
            each.context = context
            each.setup()
        self.moments, self.model = Moments(layout), DynamicsModel(layout, context.settings, context.device, self.lag)
        context.layers += self.model.sizes if self._inner_uses_model else []
        self._copies = DeviceCopies()
        self._latest: Any = None  # a batch and its code, until the step's end
        self.bonus.context = replace(context, layout=layout, model=self.model)
        self.bonus.setup()
        self.refresh()

    def code(self, batch: Transitions) -> Transitions:
        """Until the first fit, the code is 0."""
        rows, on_host = batch.rows, isinstance(batch.rows, np.ndarray)
        inputs, changes = (rows[:, each if on_host else self._copies(each, rows.device)] for each in self._passed)
        before, after = self.in_use.codes(batch) if self.in_use.active else [0 * rows[:, [0] * CODE]] * 2
        self.bonus.context.transitions_seen = self.context.transitions_seen
        rows = join([before, inputs, after - before, changes])
        return replace(batch, layout=self.bonus.context.layout, rows=rows, refilled=False)

    def _coded_once(self, batch: Transitions) -> Transitions:
        if self._latest is None or self._latest[0] is not batch:
            self._latest = batch, self.code(batch)
        return self._latest[1]

    def refresh(self) -> None:
        self.bonus.refresh()
        self.weight, self.active = self.bonus.weight, self.bonus.active

    def terms(self) -> list[Term]:
        return [Term(self._sources[source], factor) for source, factor in self.bonus.terms()]

    def sources(self) -> dict[str, Source]:
        return {name: self._sources[source] for name, source in self.bonus.sources().items()}

    def follow(self, batch: Transitions) -> None:
        self._step, self._latest = self._coded_once(batch), None
        super().follow(self._step)

    def learn(self, batch: Transitions) -> None:
        super().learn(self._step)

    def fit(self, history: History) -> None:
        for _ in range(FITS):
            self.learner.fit(history)
        coded = copy(history)
        coded.layout, coded.recoded = self.bonus.context.layout, history.moments.count >= GROWTH * self.in_use_since
        if coded.recoded:
            self.in_use.load_state_dict(self.learner.state_dict())
            self.in_use_since, self.moments = history.moments.count, Moments(coded.layout)
        coded.recent, coded.moments = self.code(history.recent), self.moments
        for batch in map(self.code, history.stored()) if coded.recoded else [coded.recent]:
            self.moments.add(batch.rows)
        coded.memory = _CodedMemory(history, self.code, self.moments)
        if self.bonus.uses_model:
            self.model.fit(coded, self.context.rng)
        super().fit(coded)

    def figures(self) -> dict[str, float]:
        loss = self.learner.networks.optimiser.loss
        return self.model.optimiser.figures() | super().figures() | ({} if loss is None else {"encoder_loss": loss})

    def unused_options(self) -> set[str]:
        return super().unused_options() | {"replay"}
