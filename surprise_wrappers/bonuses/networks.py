"""Small networks for bonuses, which score one row in a microsecond where a torch module takes twenty."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from surprise_wrappers.bonuses.context import Context
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.adam import AdamFit
from surprise_wrappers.models.fit import Minibatch
from surprise_wrappers.models.formula import Formula
from surprise_wrappers.models.history import History
from surprise_wrappers.models.layers import Layers, forward, initial_weights, layer_sizes, split_layers, weight_count
from surprise_wrappers.models.ops import NUMPY, Ops, torch_ops
from surprise_wrappers.models.tape import SYMBOLS, Symbol
from surprise_wrappers.support.arrays import Array
from surprise_wrappers.support.state import Stateful


def _run(layers: Layers, ops: Ops, x: Array) -> Array:
    return forward(ops, [(ops.constant(weight), ops.constant(bias)) for weight, bias in layers], x)


class Networks(Stateful):
    """Tanh networks with ``net_arch`` as their hidden layers, and the one Adam optimiser that fits them.

    ``Networks(context, encoder=(4, 32))`` has a network ``encoder`` from 4 values to 32, once it has been fitted.
    """

    saved = ("optimiser",)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[[Array], Array]: ...

    def __init__(self, context: Context, fixed: tuple[str, ...] = (), **inputs_and_outputs: tuple[int, int]) -> None:
        """The networks named in ``fixed`` keep their random weights."""
        self._context, self._fixed, self._shapes = context, fixed, inputs_and_outputs
        self.optimiser = AdamFit(layer_sizes(inputs_and_outputs.values(), context.settings.net_arch))
        context.layers += self.optimiser.sizes

    @property
    def ready(self) -> bool:
        return len(self.optimiser.state) > 0

    def start(self) -> None:
        """Draw the first weights, if there are none."""
        if not self.ready:
            self.optimiser.start(initial_weights(self.optimiser.sizes, self._context.rng))
        self._use_weights()

    def fit(self, history: History, loss: Callable[[Transitions], torch.Tensor]) -> None:
        """Lower the mean of ``loss`` on the history's minibatches, which it is given as tensors."""
        context, ops = self._context, torch_ops(self._context.device)
        self.start()

        def loss_under(layers: Layers, rows: torch.Tensor) -> torch.Tensor:
            for name, own in self._by_name(layers).items():
                if name not in self._fixed:
                    setattr(self, name, partial(forward, ops, own))
            return loss(Transitions(history.layout, rows))

        minibatches = (Minibatch.on(context.device, batch.rows) for batch in history.minibatches())
        try:
            self.optimiser.run(loss_under, minibatches, context.settings, context.device)
        finally:
            self._use_weights()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        if self.ready:
            self._use_weights()

    def _by_name(self, layers: Layers) -> dict[str, Layers]:
        depth = len(layers) // len(self._shapes)
        return {name: layers[k * depth : (k + 1) * depth] for k, name in enumerate(self._shapes)}

    def _use_weights(self) -> None:
        self.formulas: dict[str, Formula] = {}  # what others have made of these weights
        for name, layers in self._by_name(split_layers(self.optimiser.sizes, self.optimiser.weights)).items():
            work = weight_count([weight.shape for weight, _ in layers])
            setattr(self, name, Formula(partial(_run, layers), self._shapes[name][1:], work, self._context.device))


def _ops_for(x: Array) -> Ops:
    return SYMBOLS if isinstance(x, Symbol) else NUMPY if isinstance(x, np.ndarray) else torch_ops(x.device)


def side_by_side(a: Array, b: Array) -> Array:
    """(n, i + j) from (n, i) and (n, j)."""
    return _ops_for(a).join(a, b)


def squared_distance(a: Array, b: Array) -> Array:
    """(n,) from two arrays or tensors of shape (n, width)."""
    error = a - b
    return (error * error).sum(1)


def mean_squared_error(a: Array, b: Array) -> Array:
    """(n,) from two arrays or tensors of shape (n, width)."""
    error = a - b
    return (error * error).mean(1)
