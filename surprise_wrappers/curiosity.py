"""The one stateful core: ``score`` only reads, and ``observe`` only writes."""

from collections import deque

import numpy as np
import torch

from surprise_wrappers.bonuses import make_bonus
from surprise_wrappers.budget import Budget
from surprise_wrappers.config import Settings
from surprise_wrappers.dynamics.adam import AdamFit
from surprise_wrappers.dynamics.model import SLICE_VALUES, Architecture, DynamicsModel
from surprise_wrappers.dynamics.network import initial_weights
from surprise_wrappers.dynamics.units import Moments, Units
from surprise_wrappers.replay.memory import Memory
from surprise_wrappers.scaling import Scale
from surprise_wrappers.transitions import Layout, Transitions

_STREAM = (0x5355,)  # keeps our draws apart from those of an env that has the same seed


class Curiosity:
    """A dynamics model that learns online, and the bonus that it pays."""

    def __init__(self, settings: Settings, layout: Layout, dtype: np.dtype) -> None:
        self.settings, self.layout = settings, layout
        self.bonus = make_bonus(settings)
        self.train_freq, buffer_size = Budget.of(settings, layout, dtype.itemsize, self.bonus.lag)
        device = settings.torch_device()
        self.architecture = Architecture(layout, settings.net_arch, dtype, device)
        self.memory = Memory(buffer_size, layout.width, device)
        self.models: deque[DynamicsModel] = deque(maxlen=self.bonus.lag + 1)  # newest first
        self.moments: Moments | None = None
        self.fit: AdamFit | None = None
        self.scale: Scale | None = None
        self.waiting: list[np.ndarray] = []  # rows seen since the last fit
        self.transitions_seen = 0
        self.transitions_stored = 0
        self.fits = 0
        self.loss: float | None = None
        self.rng = np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=_STREAM))

    def follow_seed(self, seed: int | None) -> None:
        """Take the env's seed, unless there is one of our own or learning has begun."""
        if seed is not None and self.settings.seed is None and not self.transitions_seen:
            self.rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=_STREAM))

    def score(self, batch: Transitions) -> np.ndarray:
        """The amounts to add to the rewards, of shape (n,). They are zero before the first fit."""
        if not self.models:
            return np.zeros(len(batch), np.float32)
        raw = self._raw(batch)
        return raw * self.settings.eta if self.scale is None else self.scale.apply(raw, self.settings.eta)

    def observe(self, batch: Transitions) -> None:
        """Remember the transitions, and fit the model when it is due."""
        self.waiting.append(batch.rows)
        self.transitions_seen += len(batch.rows)
        if self.transitions_seen - self.transitions_stored >= self.train_freq:
            # The caller may be stepping the env under inference mode, which forbids training.
            with torch.inference_mode(False), torch.no_grad():
                self._learn()

    def _raw(self, batch: Transitions) -> np.ndarray:
        raw = self.bonus(batch, self.models)
        if self.bonus is self.settings.bonus:  # the user's own
            raw = np.asarray(raw, np.float32)
            if raw.shape != (len(batch),) or not np.isfinite(raw).all():
                raise ValueError(
                    f"{self.bonus!r} must return {len(batch)} finite values, but returned {raw!r}."
                )
        return raw

    def _learn(self) -> None:
        fresh = np.concatenate(self.waiting, dtype=self.architecture.dtype)
        self.waiting = []
        self.transitions_stored = self.transitions_seen
        if self.moments is None:
            self.moments = Moments.starting_at(self.layout, fresh[0])
        step = max(1, SLICE_VALUES // self.layout.width)
        for start in range(0, len(fresh), step):
            self.memory.add(self.moments.add(fresh[start : start + step]))
        if self.transitions_seen < self.settings.learning_starts:
            return

        centre, scale = self.moments.centre_and_scale(self.layout)
        if self.fit is None:
            weights = initial_weights(self.architecture.sizes, self.rng)
            self.fit = AdamFit.starting_at(self.architecture, weights)
            self.models.appendleft(DynamicsModel(self.architecture, weights, centre, scale))
        units = Units.of(self.layout, centre - self.moments.origin, scale, np.dtype(np.float32))
        self.loss = self.fit.run(self.memory, units, self.rng, self.settings)
        self.models.appendleft(DynamicsModel(self.architecture, self.fit.weights(), centre, scale))
        self.fits += 1

        if self.bonus.centred:
            # After a short interval, the fresh rows alone are too few to give a deviation.
            recent = min(self.settings.batch_size, len(self.memory))
            if len(fresh) < recent:
                stored = self.memory.take(np.arange(len(self.memory) - recent, len(self.memory)))
                fresh = stored.cpu().numpy() + self.moments.origin
            self.scale = Scale.fit(self._raw(Transitions(self.layout, fresh)), self.settings.clip)
