"""Fits the model's weights to the replay memory by maximum likelihood, with Adam."""

import warnings

import numpy as np
import torch
from torch.optim.adam import adam

from surprise_wrappers.config import Settings
from surprise_wrappers.dynamics.arrays import TORCH
from surprise_wrappers.dynamics.model import Architecture
from surprise_wrappers.dynamics.network import split_layers
from surprise_wrappers.dynamics.units import Units
from surprise_wrappers.replay.memory import Memory


class AdamFit:
    """The weights in training and the optimiser's state, each as one flat tensor on the device."""

    def __init__(self, architecture: Architecture, state: np.ndarray, steps: float = 0) -> None:
        self._architecture = architecture
        self.state = architecture.place(state)  # (3, weights): the weights and Adam's two moments
        self.steps = architecture.place(np.array(steps, np.float32))

    @classmethod
    def starting_at(cls, architecture: Architecture, weights: np.ndarray) -> "AdamFit":
        return cls(architecture, np.stack([weights, np.zeros_like(weights), np.zeros_like(weights)]))

    def weights(self) -> np.ndarray:
        return self.state[0].cpu().numpy().copy()

    def run(self, memory: Memory, units: Units, rng: np.random.Generator, settings: Settings) -> float:
        """Take ``gradient_steps`` steps and return the mean loss. The host waits only at the end."""
        architecture = self._architecture
        units = Units(*map(architecture.place, units))
        state, steps = self.state.clone(), self.steps.clone()
        weights, first_moment, second_moment = state
        layers = [
            (weight.detach().requires_grad_(), bias.detach().requires_grad_())
            for weight, bias in split_layers(architecture.sizes, weights)
        ]
        leaves = [leaf for layer in layers for leaf in layer]
        total = state.new_zeros(())
        for ages in rng.integers(len(memory), size=(settings.gradient_steps, settings.batch_size)):
            rows = units.standardise(TORCH, memory.take(ages))
            with torch.enable_grad():
                loss = architecture.on_device.surprisal(layers, rows).mean()
            gradient = torch.cat([part.flatten() for part in torch.autograd.grad(loss, leaves)])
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
