"""The one stateful core: ``score`` only reads, and ``observe`` only writes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from surprise_wrappers.bonuses import make_bonus
from surprise_wrappers.bonuses.auto.mix import Auto
from surprise_wrappers.bonuses.base import OwnNetworks, StandaloneBonus
from surprise_wrappers.bonuses.random import RandomSurprisal
from surprise_wrappers.budget import Budget
from surprise_wrappers.config import Settings
from surprise_wrappers.dynamics.adam import AdamFit
from surprise_wrappers.dynamics.arrays import TORCH
from surprise_wrappers.dynamics.fit import Fit
from surprise_wrappers.dynamics.form import Form
from surprise_wrappers.dynamics.model import Architecture, DynamicsModel
from surprise_wrappers.dynamics.tape import record
from surprise_wrappers.dynamics.trust_region import TrustRegionFit
from surprise_wrappers.dynamics.units import Moments
from surprise_wrappers.replay.memory import MEMORIES, Minibatch, PrioritizedMemory
from surprise_wrappers.replay.staging import Staging
from surprise_wrappers.scaling import SMALLEST_DEVIATION, SMALLEST_SQUARED_ERROR, Scale
from surprise_wrappers.torch_mode import own_mode
from surprise_wrappers.transitions import Layout, Transitions

FITS: dict[str, type[Fit]] = {"adam": AdamFit, "trust_region": TrustRegionFit}
ANNEALING = 1_000_000  # transitions until beta is 1, since no wrapper knows the length of a run
SLICE_VALUES = 2**16  # many rows are handled in slices that stay in the cache
SCALE_ROWS = 1024  # the most that are scored again after a fit, to set the bonus's scale
_STREAM = (0x5355,)  # keeps our draws apart from those of an env that has the same seed


class Curiosity:
    """A dynamics model that learns online, and the bonus that it pays to ``num_envs`` envs."""

    def __init__(self, settings: Settings, layout: Layout, dtype: np.dtype, num_envs: int = 1) -> None:
        self.settings, self.layout, self.num_envs = settings, layout, num_envs
        self.bonus = bonus = make_bonus(settings, layout, dtype, num_envs)
        self.standalone = bonus if isinstance(bonus, StandaloneBonus) else None
        self.auto = bonus if isinstance(bonus, Auto) else None
        form = Form.of(settings, bonus if isinstance(bonus, OwnNetworks) else None)
        budget = (1, 1) if self.standalone else Budget.of(settings, layout, form, dtype.itemsize, bonus.lag)
        self.train_freq, buffer_size = budget
        device = settings.torch_device()
        self.architecture = Architecture(layout, form, dtype, device)
        self.memory = MEMORIES[settings.replay](buffer_size, layout.width, device)
        self.model: DynamicsModel | None = None
        self.moments: Moments | None = None
        self.fit: Fit | None = None
        self.scale: Scale | None = None
        self.waiting = Staging(self.train_freq + num_envs, layout.width, dtype)
        self.transitions_stored = 0
        self.fits = 0
        self.loss: float | None = None
        self.rng = np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=_STREAM))
        self._slice_rows = max(1, SLICE_VALUES // layout.width)
        self._replay: Callable[[np.ndarray, np.ndarray], None] | None = None
        self._spent = False  # the bonus has faded to nothing, so there is no more to score or to learn

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_replay": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.prepare_scoring()

    @property
    def transitions_seen(self) -> int:
        return self.transitions_stored + len(self.waiting.rows)

    @property
    def weight(self) -> float:
        """``eta``, as the default bonus has scaled and faded it."""
        return self.auto.weight if self.auto else self.settings.eta

    def start_episodes(self, mask: np.ndarray | None = None) -> None:
        """These envs, or all, have been reset from outside."""
        if self.auto:
            self.auto.start_episodes(range(self.num_envs) if mask is None else np.flatnonzero(mask).tolist())

    def follow_seed(self, seed: int | None) -> None:
        """Take the env's seed, unless there is one of our own or learning has begun."""
        if seed is not None and self.settings.seed is None and not self.transitions_seen:
            self.rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=_STREAM))

    def score(self, batch: Transitions, out: np.ndarray | None = None) -> np.ndarray:
        """The amounts to add to the rewards, as n float32 values. They are zero before the first fit."""
        if out is None:
            out = np.empty(len(batch), np.float32)
        if self._replay is not None:
            self._replay(batch.rows, out)
        elif self.standalone:
            out[:] = self.standalone.score(batch) * self.settings.eta
        elif self.model is None or self._spent:
            out[:] = 0
        elif self._users_own() or len(batch) > self.architecture.host_rows:
            out[:] = self._score(batch)
        else:
            np.concatenate([self._score(part) for part in self._slices(batch.rows)], out=out)
        if self.auto and not self._spent:
            self.auto.pay(batch.rows, batch.env_indices, out)
        return out

    def observe(self, batch: Transitions, learn: bool = True) -> None:
        """Remember the transitions, and fit the model when it is due. Without ``learn``, only follow the episodes."""
        if self.auto and not self._spent:
            self.auto.follow(batch, learn)
        if not learn:
            return
        if self.standalone:
            self.standalone.observe(batch)
        if self.standalone or self._spent:
            self.transitions_stored += len(batch.rows)
        elif self.waiting.add(batch.rows) >= self.train_freq:
            with own_mode(self.architecture.device):
                self._learn()
            self.prepare_scoring()

    def prepare_scoring(self) -> None:
        """Record the score of a few envs for replay. Call it whenever the model or the scale has changed."""
        self._replay, self._spent = None, self.auto is not None and self.auto.spent
        taped = not (self._spent or self._users_own()) and self.num_envs <= self.architecture.tape_rows
        if self.model is not None and taped:
            layout, dtype = self.layout, self.architecture.dtype
            self._replay = record(lambda rows: self._score(Transitions(layout, rows)), layout.width, dtype)

    def _users_own(self) -> bool:
        return self.bonus is self.settings.bonus

    def _score(self, batch: Transitions) -> np.ndarray:
        raw, eta = self._raw(batch), self.auto.surprisal_weight if self.auto else self.settings.eta
        return raw * eta if self.scale is None else self.scale.apply(raw, eta)

    def _raw(self, batch: Transitions) -> np.ndarray:
        assert self.model is not None and not isinstance(self.bonus, StandaloneBonus)
        if not self._users_own():
            return self.bonus(batch, self.model)
        # The user's code gets a batch that it may keep or change.
        raw = np.asarray(self.bonus(replace(batch, rows=batch.rows.copy()), self.model), np.float32)
        if raw.shape != (len(batch),) or not np.isfinite(raw).all():
            raise ValueError(f"{self.bonus!r} must return {len(batch)} finite values, but returned {raw!r}.")
        return raw

    def _slices(self, rows: np.ndarray) -> list[Transitions]:
        step = self._slice_rows
        return [Transitions(self.layout, rows[start : start + step]) for start in range(0, len(rows), step)]

    def _learn(self) -> None:
        fresh = self.waiting.rows
        self.waiting.clear()
        self.transitions_stored += len(fresh)
        if self.moments is None:
            self.moments = Moments.starting_at(self.layout, fresh[0])
        for part in self._slices(fresh):
            self.memory.add(self.moments.add(part.rows))
        if self.auto:
            self.auto.remember(fresh, self.moments, self._stored(range(len(self.memory))))
        if self.transitions_seen < self.settings.learning_starts:
            return

        self._update_model(self.moments)
        if isinstance(self.memory, PrioritizedMemory):
            self.memory.reprioritize(self._errors, self._slice_rows)
            self.memory.progress = self.transitions_stored / ANNEALING
        if self.bonus.centred:
            self._update_scale(fresh, self.moments)

    def _stored(self, ages: range) -> Iterator[np.ndarray]:
        """Rows of the memory in the env's units, in slices."""
        assert self.moments is not None
        for start in range(0, len(ages), self._slice_rows):
            part = ages[start : start + self._slice_rows]
            rows = self.memory.take(np.arange(part.start, part.stop)).cpu().numpy() + self.moments.origin
            yield rows.astype(self.architecture.dtype, copy=False)

    def _errors(self, stored: np.ndarray) -> np.ndarray:
        """The priorities of stored rows: a distance, because a log-likelihood can be negative."""
        assert self.model is not None and self.moments is not None
        rows = (stored + self.moments.origin).astype(self.architecture.dtype, copy=False)
        return self.model.prediction_errors(Transitions(self.layout, rows))[0]

    def _update_model(self, moments: Moments) -> None:
        architecture, width = self.architecture, self.layout.width
        form, never_fitted = architecture.form, isinstance(self.bonus, RandomSurprisal)
        self.fits += 1
        if never_fitted and self.model is not None:
            return
        history = self.model.weights if self.model else [form.initial_weights(architecture.sizes, self.rng)]
        self.fit = self.fit or FITS[self.settings.fit].starting_at(architecture, history[0])
        centre, scale = (np.zeros(width), np.ones(width)) if form.raw else moments.centre_and_scale(self.layout)
        if form.own:  # so that s' is the sum of the two
            scale[self.layout.change_start :] = scale[: self.layout.obs_width]
        if not never_fitted:
            units = architecture.units(centre - moments.origin, scale, np.dtype(np.float32)).on(architecture.place)
            drawn = self.memory.minibatches(self.rng, self.settings.gradient_steps, self.settings.batch_size)
            minibatches = (Minibatch(units.standardise(TORCH, rows), weights) for rows, weights in drawn)
            self.loss = self.fit.run(minibatches, self.settings)
        self.model = DynamicsModel(architecture, [self.fit.weights(), *history[: self.bonus.lag]], centre, scale)

    def _update_scale(self, fresh: np.ndarray, moments: Moments) -> None:
        settings, paper = self.settings, self.settings.scaling == "paper"
        # After a short interval, the fresh rows alone are too few to give a deviation.
        recent = min(settings.batch_size, SCALE_ROWS, len(self.memory))
        if len(fresh) < recent:
            fresh = np.concatenate([*self._stored(range(len(self.memory))[-recent:])])
        if len(fresh) > SCALE_ROWS and not paper:
            fresh = fresh[self.rng.choice(len(fresh), SCALE_ROWS, replace=False)]
        raw = np.concatenate([self._raw(part) for part in self._slices(fresh)])
        floor = SMALLEST_SQUARED_ERROR if self.architecture.form.own else SMALLEST_DEVIATION
        self.scale = (
            Scale.as_in_paper(raw, settings.nonnegative_mean) if paper else Scale.fit(raw, settings.clip, floor)
        )
        if self.auto:
            self.auto.update(fresh, moments)
