"""The paper's fit: a second-order step under a KL constraint. Achiam and Sastry 2017, equation 11."""

import math
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import grad

from surprise_wrappers.models.fit import Fit, Minibatch, flat
from surprise_wrappers.models.layers import split_layers
from surprise_wrappers.models.likelihood import Likelihood, Prediction
from surprise_wrappers.options import Settings
from surprise_wrappers.support.arrays import to_device, to_host

CG_STEPS, DAMPING = 10, 1e-5
BACKTRACKS, SHRINK = 15, 0.8
PATIENCE = 20  # rejected steps in a row, after which the user is told


def conjugate_gradient(product: Callable[[Tensor], Tensor], b: Tensor, steps: int) -> Tensor:
    """Approaches the x for which product(x) = b. sb3-contrib's solver draws from torch's global generator."""
    x, residual, direction = torch.zeros_like(b), b, b
    size = first_size = b @ b
    for _ in range(steps):
        image = product(direction)
        length = size / (direction @ image)
        x, residual = x + length * direction, residual - length * image
        size, last_size = residual @ residual, size
        if size < 1e-12 * first_size:
            break
        direction = residual + size / last_size * direction
    return x


def mean_kl(likelihood: Likelihood, new: Prediction, old: Prediction) -> Tensor:
    """KL(new || old), averaged over the rows."""
    pairs = zip(likelihood.probabilities(new), likelihood.probabilities(old), strict=True)
    terms = [p * (p / q).log() for p, q in pairs]
    if new.mean is not None:
        growth = (new.variance - old.variance) / old.variance
        terms.append((growth - growth.log1p() + (new.mean - old.mean).square() / old.variance) / 2)
    return torch.stack([term.sum() / len(term) for term in terms]).sum()


def fisher_product(likelihood: Likelihood, prediction: Prediction, leaves: list[Tensor]) -> Callable[[Tensor], Tensor]:
    """v -> (F + damping) v, where F is the curvature of the mean KL at the weights that made the prediction.

    In coordinates in which the KL is half the squared distance, F = J'J / n. A product then takes one pass
    through the networks each way, where differentiating the KL twice takes two.
    """
    with torch.enable_grad():
        coordinates = [2 * p.sqrt() for p in likelihood.probabilities(prediction)]
        if prediction.mean is not None:
            coordinates += [prediction.mean * prediction.variance.detach().rsqrt()]
            coordinates += [prediction.variance.log() * math.sqrt(0.5)]
        probes = [torch.zeros_like(part, requires_grad=True) for part in coordinates]
        # J'u is linear in u, so its own gradient gives Jv from the activations that are already there.
        transposed = flat(grad(coordinates, leaves, probes, create_graph=True))

    def product(v: Tensor) -> Tensor:
        moves = grad(transposed, probes, v / len(probes[0]), retain_graph=True)
        return flat(grad(coordinates, leaves, moves, retain_graph=True)) + DAMPING * v

    return product


class TrustRegionFit(Fit):
    """``steps`` counts the steps that the line search accepted."""

    _rejected = 0

    def run(self, loss: Any, minibatches: Iterable[Minibatch], settings: Settings, device: torch.device) -> None:
        """``loss`` is a ``Likelihood``."""
        self._note(sum(self.step(loss, minibatch, settings) for minibatch in minibatches) / settings.gradient_steps)

    def step(self, likelihood: Likelihood, minibatch: Minibatch, settings: Settings) -> float:
        """Lower the penalised loss on these rows within ``target_kl``, or stay. Return the surprisal before."""
        sizes, weights = self.sizes, to_device(self.weights, minibatch.rows.device)
        rows, penalty = minibatch.rows, torch.zeros_like(weights)
        for weight, _ in split_layers(sizes, penalty):
            weight.fill_(settings.l2_penalty)

        layers, leaves = self._trainable(weights)
        subsample = math.ceil(settings.fisher_subsample * len(rows))  # the rows come in random order
        with torch.enable_grad():
            old = likelihood.predict(layers, rows)
            surprisal = minibatch.mean(likelihood.surprisal(old, rows))
            curved = old if subsample == len(rows) else likelihood.predict(layers, rows[:subsample])
        gradient = flat(grad(surprisal, leaves, retain_graph=True)) + penalty * weights
        direction = conjugate_gradient(fisher_product(likelihood, curved, leaves), gradient, CG_STEPS)
        # Every iterate of conjugate gradients has x'Fx = x'g, which saves a product.
        step = direction * (2 * settings.target_kl / (direction @ gradient)).sqrt()

        loss = surprisal + penalty @ weights.square() / 2
        for backtracks in range(BACKTRACKS):
            candidate = weights - SHRINK**backtracks * step
            new = likelihood.predict(split_layers(sizes, candidate), rows)
            # Written so that NaN fails.
            if (
                mean_kl(likelihood, new, old) <= settings.target_kl
                and minibatch.mean(likelihood.surprisal(new, rows)) + penalty @ candidate.square() / 2 < loss
            ):
                self.state, self.steps, self._rejected = to_host(candidate[None]), self.steps + 1, 0
                break
        else:
            self._rejected += 1
            if self._rejected == PATIENCE:
                warnings.warn(
                    f"The dynamics model has stopped learning: the line search rejected {PATIENCE} steps in a row. "
                    "The paper's fit can stall. A smaller l2_penalty, target='change' or fit='adam' may help.",
                    stacklevel=2,
                )
        return surprisal.item()
