"""The few operations that NumPy and torch spell differently, so that each formula is written once."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from surprise_wrappers.support.arrays import Array, DeviceCopies

# NumPy's BLAS starts threads of its own for products not much larger, and they fight with torch's.
LARGEST_NUMPY_PRODUCT = 200_000  # multiply-adds


class Ops(NamedTuple):
    """Each works on arrays of shape (n, columns)."""

    affine: Callable[[Array, Array, Array], Array]  # (bias, x, weight) -> x @ weight + bias
    bound: Callable[[Array, float], Array]  # to +-limit, in place and unseen by gradients
    columns: Callable[[Array, Array], Array]
    constant: Callable[[np.ndarray], Array]  # a NumPy array that never changes, as this library holds it
    dot: Callable[[Array, Array], Array]
    exp: Callable[[Array], Array]
    float32: Callable[[Array], Array]
    join: Callable[[Array, Array], Array]  # side by side
    log: Callable[[Array], Array]
    one_hot: Callable[[Array, int, Array], Array]  # from a column on, in place: 1 where x equals classes, else 0
    split: Callable[[Array, int], Any]  # before and from a column
    sqrt: Callable[[Array], Array]
    sums: Callable[[Array, int], Array]  # of each run of so many columns
    tanh: Callable[[Array], Array]


def _dot(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    if len(x) * weight.size <= LARGEST_NUMPY_PRODUCT:
        return x.dot(weight)
    out = np.empty((len(x), *weight.shape[1:]), np.float32)
    torch.matmul(torch.from_numpy(x), torch.from_numpy(weight), out=torch.from_numpy(out))
    return out


def _affine(bias: np.ndarray, x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    y = _dot(x, weight)
    y += bias
    return y


def _bound_tensor(x: torch.Tensor, limit: float) -> torch.Tensor:
    x.detach().clamp_(-limit, limit)
    return x


def _one_hot(x: Array, first: int, classes: Array) -> Array:
    x[:, first:] = x[:, first:] == classes
    return x


def _sums(x: Array, run: int) -> Array:
    return x.reshape(len(x), -1, run).sum(2)


NUMPY = Ops(
    affine=_affine,
    bound=lambda x, limit: x.clip(-limit, limit, out=x),
    columns=lambda x, indices: x.take(indices, 1),
    constant=lambda x: x,
    dot=_dot,
    exp=np.exp,
    float32=lambda x: np.asarray(x, np.float32),
    join=lambda *parts: np.concatenate(parts, 1),
    log=np.log,
    one_hot=_one_hot,
    split=lambda x, column: (x[:, :column], x[:, column:]),
    sqrt=np.sqrt,
    sums=_sums,
    tanh=np.tanh,
)

_TORCH = Ops(
    affine=torch.addmm,
    bound=_bound_tensor,
    columns=lambda x, indices: x.index_select(1, indices),
    constant=torch.as_tensor,
    dot=torch.matmul,
    exp=torch.exp,
    float32=torch.Tensor.float,
    join=lambda *parts: torch.cat(parts, 1),
    log=torch.log,
    one_hot=_one_hot,
    split=lambda x, column: x.split_with_sizes((column, x.shape[1] - column), 1),
    sqrt=torch.sqrt,
    sums=_sums,
    tanh=torch.tanh,
)


def torch_ops(device: torch.device) -> Ops:
    """They keep each constant on the device for as long as they live."""
    return _TORCH._replace(constant=partial(DeviceCopies(), device=device))
