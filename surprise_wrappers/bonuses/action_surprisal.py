"""Pays for actions that the agent seldom takes, so that its policy stays random enough to find something new."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.features import Features
from surprise_wrappers.models.formula import Formula
from surprise_wrappers.models.history import History
from surprise_wrappers.models.ops import NUMPY, Ops
from surprise_wrappers.support.arrays import Array
from surprise_wrappers.support.state import require

HIDDEN, SHARPNESS = 48, 1.5  # random tanh features, and the deviation of what each is given
FITTED_ROWS = 2048
LEAST_CHANCE, MOST_NATS = 0.01, 5.0  # for a discrete entry of the action, and for a real one
VARIANCE_FLOOR = 1e-3  # in standard units


class ActionSurprisal(ArrayBonus):
    """-log p(a | s), less any constant, averaged over the action's entries.

    The wrapper cannot ask the agent, so p is a ridge regression of the recent actions on random features of s. It gives
    the chance of each class, and the mean of a Gaussian for each real entry.
    """

    rescored, smallest_deviation = True, 1.0  # it is paid in nats, and a small spread is not magnified
    saved = "features", "hidden", "readout", "variance", "active"

    def setup(self) -> None:
        layout = self.context.layout
        self.features, self._reals = Features(layout), layout.action_width - len(layout.action_classes)
        # Once fitted, each has a row for each input, and then its bias.
        self.hidden = np.zeros((0, HIDDEN), np.float32)
        self.readout = np.zeros((0, self.features.action_width), np.float32)
        self.variance, self.active = np.ones(self._reals, np.float32), False

    def score(self, batch: Transitions) -> Array:
        return self._formula(batch.rows)

    def scorer(self, batch: Transitions, out: np.ndarray) -> Callable[[], Any]:
        return self._formula.bind(batch.rows, out)

    def fit(self, history: History) -> None:
        batch, rng = history.latest(FITTED_ROWS), self.context.rng
        self.features.update(history.moments)
        self.hidden = rng.standard_normal((self.features.obs_width + 1, HIDDEN), np.float32)
        self.hidden[:-1] *= SHARPNESS / batch.layout.obs_width**0.5
        obs, actions = self.features.obs_and_actions(NUMPY, batch.rows)
        x = np.pad(
            _hidden_values(NUMPY, (self.hidden[-1:], self.hidden[:-1]), obs), [(0, 0), (0, 1)], constant_values=1
        )
        gram, products = (torch.from_numpy(NUMPY.dot(x.T, each)).double() for each in (x, actions))
        gram.diagonal().add_(1)
        self.readout, self.active = torch.linalg.solve(gram, products).float().contiguous().numpy(), True
        self.variance = (actions - NUMPY.dot(x, self.readout))[:, : self._reals].var(0) + np.float32(VARIANCE_FLOOR)
        self._make_formula()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        if self.active:
            whole = len(self.hidden) == self.features.obs_width + 1 and len(self.readout) == HIDDEN + 1
            require(whole and (self.variance > 0).all(), "its model of the policy is impossible")
            self._make_formula()

    def _make_formula(self) -> None:
        count, classes = self.context.layout.action_width, sorted(self.context.layout.action_classes)
        entry_of_class = np.eye(len(classes), dtype=np.float32).repeat(classes, 0)
        layers = self.hidden[-1:], self.hidden[:-1], self.readout[-1:], self.readout[:-1]
        means = (
            np.full(self._reals, 1 / count, np.float32),
            np.full(count - self._reals, -1 / count, np.float32),
        )
        constants = *layers, 0.5 / self.variance[None], entry_of_class, *means
        work = self.hidden.size + self.readout.size
        self._formula = Formula(partial(self._surprisal, constants), (), work, self.context.device)

    def _surprisal(self, constants: tuple[np.ndarray, ...], ops: Ops, rows: Array) -> Array:
        *layer, bias, weight, precision, entry_of_class, mean_of_reals, mean_of_classes = map(ops.constant, constants)
        obs, actions = self.features.obs_and_actions(ops, rows)
        predicted, reals, parts = ops.affine(bias, _hidden_values(ops, layer, obs), weight), self._reals, []
        if reals:
            error = predicted[:, :reals] - actions[:, :reals]
            parts.append(ops.dot((error * error * precision).clip(0, MOST_NATS), mean_of_reals))
        if len(entry_of_class):
            chances = ops.dot(predicted[:, reals:] * actions[:, reals:], entry_of_class)
            parts.append(ops.dot(ops.log(chances.clip(LEAST_CHANCE, 1)), mean_of_classes))
        return sum(parts[1:], parts[0])


def _hidden_values(ops: Ops, layer: Any, obs: Array) -> Array:
    bias, weight = layer
    return ops.tanh(ops.affine(bias, obs, weight))
