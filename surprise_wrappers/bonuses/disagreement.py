"""Pathak, Gandhi and Gupta 2019, exploration by disagreement (arXiv:1906.04161): a baseline."""

import torch

from surprise_wrappers.bonuses.base import OwnNetworks
from surprise_wrappers.dynamics.arrays import Array
from surprise_wrappers.dynamics.form import Layers, Widths
from surprise_wrappers.dynamics.parts import Parts

MEMBERS = 5


class Disagreement(OwnNetworks):
    """The variance of five models' predictions of s', each fitted to its own four fifths of every minibatch."""

    def ends(self, widths: Widths) -> list[tuple[int, int]]:
        return [(widths.obs + widths.action, widths.obs)] * MEMBERS

    def _predictions(self, parts: Parts, layers: Layers, rows: Array) -> list[Array]:
        inputs = parts.inputs(rows)
        return [parts.network(member, inputs) for member in parts.networks(layers)]

    def value(self, parts: Parts, layers: Layers, rows: Array) -> Array:
        predictions = self._predictions(parts, layers, rows)
        mean = sum(predictions[1:], predictions[0]) / MEMBERS
        squares = [parts.mean_square(each - mean, parts.widths.obs) for each in predictions]
        return sum(squares[1:], squares[0]) / MEMBERS

    def loss(self, parts: Parts, layers: Layers, rows: Array) -> Array:
        errors = (torch.stack(self._predictions(parts, layers, rows)) - parts.next_obs(rows)).square().mean(2)
        members, places = (torch.arange(count, device=rows.device) for count in errors.shape)
        return (errors * (places % MEMBERS != members[:, None])).mean(0)
