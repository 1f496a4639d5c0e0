"""The dynamics model P(s'|s, a), together with its earlier selves."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
import torch

from surprise_wrappers.encoding.transitions import Layout, Transitions
from surprise_wrappers.models.adam import AdamFit
from surprise_wrappers.models.fit import Minibatch
from surprise_wrappers.models.formula import Formula
from surprise_wrappers.models.history import History
from surprise_wrappers.models.layers import initial_weights, split_layers, weight_count
from surprise_wrappers.models.likelihood import Architecture, Likelihood
from surprise_wrappers.models.memory import PrioritizedMemory
from surprise_wrappers.models.ops import NUMPY, Ops, torch_ops
from surprise_wrappers.models.trust_region import TrustRegionFit
from surprise_wrappers.models.units import Units
from surprise_wrappers.options import Settings
from surprise_wrappers.support.arrays import Array
from surprise_wrappers.support.state import Stateful, require

ANNEALING = 1_000_000  # transitions until prioritized replay's beta is 1, since no wrapper knows the length of a run


class DynamicsModel(Stateful):
    """Each measure has the shape (n,), and is taken under the weights of ``lag`` fits ago, in the newest units.

    The oldest weights stand in for any that are older.
    """

    saved = "weights", "centre", "scale", "optimiser"

    def __init__(self, layout: Layout, settings: Settings, device: torch.device, longest_lag: int = 0) -> None:
        separate, raw = settings.networks == "separate", settings.target == "next_obs"
        self.architecture = Architecture(layout, settings.net_arch, separate, raw)
        self.sizes, self.device = self.architecture.sizes, device
        self._settings, self._longest_lag = settings, longest_lag
        self.optimiser = (TrustRegionFit if settings.fit == "trust_region" else AdamFit)(self.sizes)
        self.weights = np.zeros((0, weight_count(self.sizes)), np.float32)  # (fits kept, weights), newest first
        self.centre, self.scale = np.zeros(layout.width), np.ones(layout.width)
        self._formulas: dict[tuple[str, int], Formula] = {}

    @property
    def ready(self) -> bool:
        return len(self.weights) > 0

    def surprisals(self, batch: Transitions, lags: Sequence[int] = (0,)) -> list[Array]:
        """For each lag, -log P(s'|s, a) in nats. Except under the paper's scaling, it lacks the Gaussian's constant."""
        return [self.measure("surprisal", lag)(batch.rows) for lag in lags]

    def prediction_errors(self, batch: Transitions, lags: Sequence[int] = (0,)) -> list[Array]:
        """For each lag, the distance from s' to the predicted mean, in the model's units."""
        return [self.measure("distance", lag)(batch.rows) for lag in lags]

    def measure(self, name: Literal["surprisal", "distance", "progress"], lag: int = 0) -> Formula:
        """A function of rows. Progress is the surprisal ``lag`` fits ago, less that of now."""
        if not self.ready:
            raise ValueError("The dynamics model has not been fitted yet. Set uses_model = True in the bonus.")
        if (name, lag) not in self._formulas:
            function = partial(self._measure, name, self._units(), self.weights[min(lag, len(self.weights) - 1)], {})
            self._formulas[name, lag] = Formula(function, (), weight_count(self.sizes), self.device)
        return self._formulas[name, lag]

    def standardise(self, rows: np.ndarray) -> np.ndarray:
        """In the model's units."""
        return self._units().standardise(NUMPY, rows)

    def errors_by_entry(self, standardised: np.ndarray) -> np.ndarray:
        """For each entry of the observation, the newest weights' mean squared error on these rows."""
        likelihood, layers = Likelihood(self.architecture, NUMPY), split_layers(self.sizes, self.weights[0])
        return likelihood.errors_by_entry(likelihood.predict(layers, standardised), standardised)

    def start(self, history: History, rng: np.random.Generator) -> None:
        """Take the history's units, and draw the first weights if there are none."""
        if not self.ready:
            self.weights = initial_weights(self.sizes, rng, glorot=self.architecture.separate)[None]
        if not self.architecture.raw:
            self.centre, self.scale = history.moments.centre_and_scale()
        self._formulas = {}

    def fit(self, history: History, rng: np.random.Generator) -> None:
        self.start(history, rng)
        architecture, memory, optimiser = self.architecture, history.memory, self.optimiser
        if not len(optimiser.state):
            optimiser.start(self.weights[0])
        centre = self.centre - history.moments.origin
        units = Units.of(architecture.layout, centre, self.scale, np.float32, architecture.limit)
        draws = memory.draws(rng, self._settings.gradient_steps, history.budget.batch_size)
        minibatches = (Minibatch.on(self.device, units.standardise(NUMPY, rows), weights) for rows, weights in draws)
        optimiser.run(Likelihood(architecture, torch_ops(self.device)), minibatches, self._settings, self.device)
        self.weights = np.vstack([optimiser.weights, self.weights[: self._longest_lag]])
        if isinstance(memory, PrioritizedMemory):  # by a distance, because a log-likelihood can be negative
            distance = self.measure("distance")
            memory.reprioritize(lambda rows: distance(history.transitions(rows).rows), history.slice_rows)
            memory.progress = history.moments.count / ANNEALING

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        kept = len(self.weights)
        require(kept <= 1 + self._longest_lag and (kept or not len(self.optimiser.state)), "its model has no such lag")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_formulas": {}}

    def _units(self) -> Units:
        layout = self.architecture.layout
        return Units.of(layout, self.centre, self.scale, layout.dtype, self.architecture.limit)

    def _measure(self, measure: str, units: Units, weights: np.ndarray, made: dict, ops: Ops, rows: Array) -> Array:
        """``made`` keeps what each library needs for the next call."""
        if ops not in made:
            then, now = (split_layers(self.sizes, ops.constant(each)) for each in (weights, self.weights[0]))
            made[ops] = Likelihood(self.architecture, ops), then, now
        (likelihood, then, now), rows = made[ops], units.standardise(ops, rows)
        if measure == "distance":
            return likelihood.distance(likelihood.predict(then, rows), rows)
        surprisal = likelihood(then, rows)
        if measure == "progress":
            return surprisal - likelihood(now, rows)
        if self._settings.scaling != "paper":  # centring would remove the constant anyway
            return surprisal
        layout = self.architecture.layout
        scales = self.scale[layout.change_start :][: layout.real_obs_width]
        return surprisal + float(np.log(scales[scales > 0] * math.sqrt(2 * math.pi)).sum())
