"""Fits networks with Adam."""

import warnings
from collections.abc import Iterable

import torch

from surprise_wrappers.internals import adam_step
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
        total = state.new_zeros(())
        for minibatch in minibatches:
            with torch.enable_grad():
                mean = minibatch.mean(loss(layers, minibatch.rows))
            gradient = flat(torch.autograd.grad(mean, leaves, materialize_grads=True))  # 0 for a fixed network
            adam_step(weights, gradient, first_moment, second_moment, steps, settings.learning_rate)
            total += mean.detach()
        # Weights this large are finite, but the sums that score with them would not be.
        if total.isfinite() & state.isfinite().all() & (weights.abs().max() < 1e6):
            self.state, self.steps = to_host(state), self.steps + settings.gradient_steps
        else:
            warnings.warn("A fit of the bonus's networks diverged and was undone. Lower learning_rate.", stacklevel=2)
        self._note(total.item() / settings.gradient_steps)
