"""Fits networks with Adam."""

import math
import warnings
from collections.abc import Iterable

import numpy as np
import torch

from surprise_wrappers.internals import adam_step, gradients
from surprise_wrappers.models.fit import Fit, Loss, Minibatch, flat
from surprise_wrappers.options import Settings
from surprise_wrappers.support.arrays import to_host


class AdamFit(Fit):
    """The host waits for the device only at the end of a fit."""

    moments = 2

    def run(self, loss: Loss, minibatches: Iterable[Minibatch], settings: Settings, device: torch.device) -> None:
        state = torch.tensor(self.state, device=device)
        steps = torch.tensor(self.steps, dtype=torch.float32, device=device)
        weights, first_moment, second_moment = state
        layers, leaves = self._trainable(weights)
        losses, even = [], state.new_zeros(0)
        for rows, importance in minibatches:
            if len(even) != len(rows):
                even = state.new_full((len(rows),), 1 / len(rows))
            shares = even if importance is None else even * importance
            with torch.enable_grad():
                values = loss(layers, rows)
            gradient = flat(gradients(values, leaves, shares))
            adam_step(weights, gradient, first_moment, second_moment, steps, settings.learning_rate)
            losses.append(values.detach() if importance is None else values.detach() * importance)
        fitted, mean = to_host(state), torch.cat(losses).mean().item()
        # Weights this large are finite, but the sums that score with them would not be.
        if math.isfinite(mean) and np.isfinite(fitted).all() and np.abs(fitted[0]).max() < 1e6:
            self.state, self.steps = fitted, self.steps + settings.gradient_steps
        else:
            warnings.warn("A fit of the bonus's networks diverged and was undone. Lower learning_rate.", stacklevel=2)
        self._note(mean)
