"""What the two ways of fitting networks share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from surprise_wrappers.models.layers import Layers, Sizes, split_layers, weight_count
from surprise_wrappers.options import Settings
from surprise_wrappers.support.arrays import to_device
from surprise_wrappers.support.state import Stateful, require

Loss = Callable[[Layers, torch.Tensor], torch.Tensor]  # (n,) from the layers in training and n rows


class Minibatch(NamedTuple):
    rows: torch.Tensor
    weights: torch.Tensor | None = None  # importance weights, with a mean of 1

    @classmethod
    def on(cls, device: torch.device, rows: np.ndarray, weights: np.ndarray | None = None) -> Minibatch:
        return cls(to_device(rows, device), None if weights is None else to_device(weights, device))

    def mean(self, values: torch.Tensor) -> torch.Tensor:
        return (values if self.weights is None else values * self.weights).mean()


def flat(parts: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.cat([part.flatten() for part in parts])


class Fit(Stateful, ABC):
    """The weights in training and the optimiser's state. They are on a device only during a fit."""

    saved = "state", "steps", "loss"
    moments = 0  # how many vectors the optimiser keeps beside the weights

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self.state = np.zeros((0, weight_count(sizes)), np.float32)  # once started, (1 + moments, weights)
        self.steps = 0
        self.loss: float | None = None  # the last fit's mean

    def start(self, weights: np.ndarray) -> None:
        self.state = np.stack([weights, *[np.zeros_like(weights)] * self.moments])

    @property
    def weights(self) -> np.ndarray:
        return self.state[0]

    def figures(self) -> dict[str, float]:
        loss = {} if self.loss is None else {"model_loss": float(self.loss)}
        return loss | {"model_steps": int(self.steps)} if len(self.state) else {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        require(len(self.state) in (0, 1 + self.moments), f"the optimiser's state has the shape {self.state.shape}")
        require(self.steps >= 0 and (self.state[2:] >= 0).all(), "the optimiser's state is negative")

    def _note(self, loss: float) -> None:
        self.loss = loss if math.isfinite(loss) else None

    def _trainable(self, weights: torch.Tensor) -> tuple[Layers, list[torch.Tensor]]:
        """Views of the weights that gradients can be taken for, by layer and as a plain list."""
        layers = [
            (weight.detach().requires_grad_(), bias.detach().requires_grad_())
            for weight, bias in split_layers(self.sizes, weights)
        ]
        return layers, [leaf for layer in layers for leaf in layer]

    @abstractmethod
    def run(self, loss: Loss, minibatches: Iterable[Minibatch], settings: Settings, device: torch.device) -> None:
        """Take a step on each minibatch."""
