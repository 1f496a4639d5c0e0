"""The few operations that NumPy and torch spell differently, so that each formula is written once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

Array = Any  # a NumPy array or a torch tensor


class Ops(NamedTuple):
    affine: Callable[[Array, Array, Array], Array]  # (bias, x, weight) -> x @ weight + bias
    clip: Callable[[Array, Array, Array], Array]
    columns: Callable[[Array, Array], Array]
    dot: Callable[[Array, Array], Array]
    exp: Callable[[Array], Array]
    float32: Callable[[Array], Array]
    log: Callable[[Array], Array]
    tanh: Callable[[Array], Array]


NUMPY = Ops(
    affine=lambda bias, x, weight: x.dot(weight) + bias,
    clip=lambda x, low, high: np.minimum(np.maximum(x, low), high),
    columns=lambda x, indices: x.take(indices, 1),
    dot=np.ndarray.dot,
    exp=np.exp,
    float32=np.float32,
    log=np.log,
    tanh=np.tanh,
)

TORCH = Ops(
    affine=torch.addmm,
    clip=torch.clamp,
    columns=lambda x, indices: x.index_select(1, indices),
    dot=torch.matmul,
    exp=torch.exp,
    float32=torch.Tensor.float,
    log=torch.log,
    tanh=torch.tanh,
)
