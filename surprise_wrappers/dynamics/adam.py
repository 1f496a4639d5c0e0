"""Fits the model's weights to the replay memory by maximum likelihood, with Adam."""

import warnings
from collections.abc import Iterable

import torch
from torch.optim.adam import adam

from surprise_wrappers.config import Settings
from surprise_wrappers.dynamics.fit import Fit, flat
from surprise_wrappers.replay.memory import Minibatch


class AdamFit(Fit):
    """The host waits for the device only at the end of a fit."""

    moments = 2

    def run(self, minibatches: Iterable[Minibatch], settings: Settings) -> float:
        likelihood = self._architecture.on_device
        state, steps = self.state.clone(), self.steps.clone()
        weights, first_moment, second_moment = state
        layers, leaves = self._trainable(weights)
        total = state.new_zeros(())
        for minibatch in minibatches:
            with torch.enable_grad():
                loss = minibatch.mean(likelihood.loss(layers, minibatch.rows))
            gradient = flat(torch.autograd.grad(loss, leaves, materialize_grads=True))  # 0 for a fixed network
            adam(
                [weights], [gradient], [first_moment], [second_moment], [], [steps],
                fused=True, lr=settings.learning_rate, beta1=0.9, beta2=0.999, eps=1e-8,
                weight_decay=0.0, amsgrad=False, maximize=False,
            )  # fmt: skip
            total += loss.detach()
        # Weights this large are finite, but the sums that score with them would not be.
        if total.isfinite() & state.isfinite().all() & (weights.abs().max() < 1e6):
            self.state, self.steps = state, steps
        else:
            warnings.warn("A fit of the dynamics model diverged and was undone. Lower learning_rate.", stacklevel=2)
        return total.item() / settings.gradient_steps
