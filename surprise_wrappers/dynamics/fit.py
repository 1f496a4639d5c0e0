"""What the two ways of fitting the model share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
import torch

from surprise_wrappers.config import Settings
from surprise_wrappers.dynamics.form import Layers, split_layers
from surprise_wrappers.dynamics.model import Architecture
from surprise_wrappers.replay.memory import Minibatch


def flat(parts: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.cat([part.flatten() for part in parts])


class Fit(ABC):
    """The weights in training and the optimiser's state, as one tensor on the device."""

    moments = 0  # how many vectors the optimiser keeps beside the weights

    def __init__(self, architecture: Architecture, state: np.ndarray, steps: float = 0) -> None:
        self._architecture = architecture
        self.state = architecture.place(state)  # (1 + moments, weights)
        self.steps = architecture.place(np.array(steps, np.float32))

    @classmethod
    def starting_at(cls, architecture: Architecture, weights: np.ndarray) -> Self:
        return cls(architecture, np.stack([weights, *[np.zeros_like(weights)] * cls.moments]))

    def weights(self) -> np.ndarray:
        return self.state[0].cpu().numpy().copy()

    def _trainable(self, weights: torch.Tensor) -> tuple[Layers, list[torch.Tensor]]:
        """Views of the weights that gradients can be taken for, by layer and as a plain list."""
        layers = [
            (weight.detach().requires_grad_(), bias.detach().requires_grad_())
            for weight, bias in split_layers(self._architecture.sizes, weights)
        ]
        return layers, [leaf for layer in layers for leaf in layer]

    @abstractmethod
    def run(self, minibatches: Iterable[Minibatch], settings: Settings) -> float:
        """Take a step on each minibatch, whose rows are in the model's units, and return their mean surprisal."""
