"""The few operations that NumPy and torch spell differently, so that each formula is written once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

from surprise_wrappers.dynamics import tape

Array = Any  # a NumPy array or a torch tensor


class Ops(NamedTuple):
    affine: Callable[[Array, Array, Array], Array]  # (bias, x, weight) -> x @ weight + bias
    bound: Callable[[Array, float], Array]  # to +-limit, in place and unseen by gradients
    columns: Callable[[Array, Array], Array]
    dot: Callable[[Array, Array], Array]
    exp: Callable[[Array], Array]
    float32: Callable[[Array], Array]
    log: Callable[[Array], Array]
    split: Callable[[Array, int], Any]  # before and from a column
    tanh: Callable[[Array], Array]


def _affine(bias: np.ndarray, x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    y = tape.dot(x, weight)
    y += bias
    return y


def _bound_tensor(x: torch.Tensor, limit: float) -> torch.Tensor:
    x.detach().clamp_(-limit, limit)
    return x


NUMPY = Ops(
    affine=_affine,
    bound=lambda x, limit: x.clip(-limit, limit, out=x),
    columns=tape.columns,
    dot=tape.dot,
    exp=np.exp,
    float32=tape.float32,
    log=np.log,
    split=lambda x, column: (x[:, :column], x[:, column:]),
    tanh=np.tanh,
)

TORCH = Ops(
    affine=torch.addmm,
    bound=_bound_tensor,
    columns=lambda x, indices: x.index_select(1, indices),
    dot=torch.matmul,
    exp=torch.exp,
    float32=torch.Tensor.float,
    log=torch.log,
    split=lambda x, column: x.split_with_sizes((column, x.shape[1] - column), 1),
    tanh=torch.tanh,
)
