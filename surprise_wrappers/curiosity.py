"""The one stateful core: ``score`` only reads, and ``observe`` only writes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from surprise_wrappers.bonuses import make_bonus
from surprise_wrappers.budget import Budget
from surprise_wrappers.config import Settings
from surprise_wrappers.dynamics.adam import AdamFit
from surprise_wrappers.dynamics.model import Architecture, DynamicsModel
from surprise_wrappers.dynamics.network import initial_weights
from surprise_wrappers.dynamics.tape import Tape
from surprise_wrappers.dynamics.units import Moments, Units
from surprise_wrappers.replay.memory import Memory
from surprise_wrappers.scaling import Scale
from surprise_wrappers.torch_mode import own_mode
from surprise_wrappers.transitions import Layout, Transitions

SLICE_VALUES = 2**16  # many rows are handled in slices that stay in the cache
SCALE_ROWS = 1024  # the most that are scored again after a fit, to set the bonus's scale
_STREAM = (0x5355,)  # keeps our draws apart from those of an env that has the same seed


class Curiosity:
    """A dynamics model that learns online, and the bonus that it pays to ``num_envs`` envs."""

    def __init__(self, settings: Settings, layout: Layout, dtype: np.dtype, num_envs: int = 1) -> None:
        self.settings, self.layout, self.num_envs = settings, layout, num_envs
        self.bonus = make_bonus(settings)
        self.train_freq, buffer_size = Budget.of(settings, layout, dtype.itemsize, self.bonus.lag)
        device = settings.torch_device()
        self.architecture = Architecture(layout, settings.net_arch, dtype, device)
        self.memory = Memory(buffer_size, layout.width, device)
        self.model: DynamicsModel | None = None
        self.moments: Moments | None = None
        self.fit: AdamFit | None = None
        self.scale: Scale | None = None
        self.waiting: list[np.ndarray] = []  # rows seen since the last fit
        self.transitions_seen = 0
        self.transitions_stored = 0
        self.fits = 0
        self.loss: float | None = None
        self.rng = np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=_STREAM))
        self._slice_rows = max(1, SLICE_VALUES // layout.width)
        self._tape: Callable[[np.ndarray], np.ndarray] | None = None  # a cache of _score, for one model

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_tape": None}

    def follow_seed(self, seed: int | None) -> None:
        """Take the env's seed, unless there is one of our own or learning has begun."""
        if seed is not None and self.settings.seed is None and not self.transitions_seen:
            self.rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=_STREAM))

    def score(self, batch: Transitions) -> np.ndarray:
        """The amounts to add to the rewards, of shape (n,). They are zero before the first fit."""
        if self._tape is not None:
            return self._tape(batch.rows)
        if self.model is None:
            return np.zeros(len(batch), np.float32)
        if self._users_own() or self.num_envs > self.architecture.host_rows:
            return self._score(batch)
        size = math.ceil(self.num_envs / math.ceil(self.num_envs / self._slice_rows))
        self._tape = Tape(
            lambda rows: self._score(Transitions(self.layout, rows)),
            (size, self.layout.width),
            self.architecture.dtype,
        )
        return self._tape(batch.rows)

    def observe(self, batch: Transitions) -> None:
        """Remember the transitions, and fit the model when it is due."""
        self.waiting.append(batch.rows)
        self.transitions_seen += len(batch.rows)
        if self.transitions_seen - self.transitions_stored >= self.train_freq:
            with own_mode(self.architecture.device):
                self._learn()

    def _users_own(self) -> bool:
        return self.bonus is self.settings.bonus

    def _score(self, batch: Transitions) -> np.ndarray:
        raw = self._raw(batch)
        return raw * self.settings.eta if self.scale is None else self.scale.apply(raw, self.settings.eta)

    def _raw(self, batch: Transitions) -> np.ndarray:
        assert self.model is not None
        raw = self.bonus(batch, self.model)
        if self._users_own():
            raw = np.asarray(raw, np.float32)
            if raw.shape != (len(batch),) or not np.isfinite(raw).all():
                raise ValueError(
                    f"{self.bonus!r} must return {len(batch)} finite values, but returned {raw!r}."
                )
        return raw

    def _slices(self, rows: np.ndarray) -> list[np.ndarray]:
        return np.split(rows, range(self._slice_rows, len(rows), self._slice_rows))

    def _learn(self) -> None:
        fresh = np.concatenate(self.waiting, dtype=self.architecture.dtype)
        self.waiting = []
        self.transitions_stored = self.transitions_seen
        if self.moments is None:
            self.moments = Moments.starting_at(self.layout, fresh[0])
        for rows in self._slices(fresh):
            self.memory.add(self.moments.add(rows))
        if self.transitions_seen < self.settings.learning_starts:
            return

        history = self.model.weights if self.model else [initial_weights(self.architecture.sizes, self.rng)]
        self.fit = self.fit or AdamFit.starting_at(self.architecture, history[0])
        centre, scale = self.moments.centre_and_scale(self.layout)
        units = Units.of(self.layout, centre - self.moments.origin, scale, np.dtype(np.float32))
        self.loss = self.fit.run(self.memory, units, self.rng, self.settings)
        self.model = DynamicsModel(
            self.architecture, [self.fit.weights(), *history[: self.bonus.lag]], centre, scale
        )
        self.fits += 1
        self._tape = None

        if self.bonus.centred:
            # After a short interval, the fresh rows alone are too few to give a deviation.
            recent = min(self.settings.batch_size, len(self.memory))
            if len(fresh) < recent:
                stored = self.memory.take(np.arange(len(self.memory) - recent, len(self.memory)))
                fresh = stored.cpu().numpy() + self.moments.origin
            if len(fresh) > SCALE_ROWS:
                fresh = fresh[self.rng.choice(len(fresh), SCALE_ROWS, replace=False)]
            raw = [self._raw(Transitions(self.layout, rows)) for rows in self._slices(fresh)]
            self.scale = Scale.fit(np.concatenate(raw), self.settings.clip)
