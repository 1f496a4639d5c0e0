"""Pathak, Agrawal, Efros and Darrell 2017, the intrinsic curiosity module (arXiv:1705.05363): a baseline."""

from surprise_wrappers.bonuses.base import OwnNetworks
from surprise_wrappers.dynamics.arrays import Array
from surprise_wrappers.dynamics.form import Layers, Widths
from surprise_wrappers.dynamics.parts import Parts

FEATURES = 32
FORWARD_SHARE = 0.2  # of the loss


class ICM(OwnNetworks):
    """The squared error in predicting the features of s'. Only telling the action from s and s' shapes those."""

    def ends(self, widths: Widths) -> list[tuple[int, int]]:
        return [(widths.obs, FEATURES), (FEATURES + widths.action, FEATURES), (2 * FEATURES, widths.action)]

    def _features_and_error(self, parts: Parts, layers: Layers, rows: Array) -> tuple[Array, Array, Array]:
        (encoder, forward, _), ops = parts.networks(layers), parts.ops
        before, after = parts.network(encoder, parts.obs(rows)), parts.network(encoder, parts.next_obs(rows))
        predicted = parts.network(forward, ops.join(ops.constant(before), parts.actions(rows)))
        return before, after, parts.mean_square(predicted - ops.constant(after), FEATURES)

    def value(self, parts: Parts, layers: Layers, rows: Array) -> Array:
        return self._features_and_error(parts, layers, rows)[2]

    def loss(self, parts: Parts, layers: Layers, rows: Array) -> Array:
        before, after, error = self._features_and_error(parts, layers, rows)
        guesses = parts.network(parts.networks(layers)[2], parts.ops.join(before, after))
        sizes = [parts.widths.action - sum(parts.layout.action_classes), *sorted(parts.layout.action_classes)]
        (guess, real), *classes = zip(guesses.split(sizes, 1), parts.actions(rows).split(sizes, 1), strict=True)
        inverse = (guess - real).square().sum(1) - sum((logits.log_softmax(1) * hot).sum(1) for logits, hot in classes)
        return FORWARD_SHARE * error + (1 - FORWARD_SHARE) * inverse
