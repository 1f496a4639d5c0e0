"""Tanh networks whose weights lie in one flat vector."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from surprise_wrappers.models.ops import Ops
from surprise_wrappers.support.arrays import Array

OUTPUT_LIMIT = 30.0  # on logits and log variances, far from where exp overflows

Sizes = Sequence[tuple[int, int]]  # each layer's inputs and outputs
Layers = Sequence[tuple[Array, Array]]  # (weight, bias) of shapes (in, out) and (1, out)


def layer_sizes(networks: Iterable[tuple[int, int]], hidden: Sequence[int]) -> Sizes:
    """Of several networks in turn, each given by its inputs and outputs."""
    return [layer for first, last in networks for layer in pairwise([first, *hidden, last])]


def weight_count(sizes: Sizes) -> int:
    return sum((fan_in + 1) * fan_out for fan_in, fan_out in sizes)


def initial_weights(sizes: Sizes, rng: np.random.Generator, glorot: bool = False) -> np.ndarray:
    """As torch's linear layers start, or Glorot-uniform with no bias."""
    if glorot:
        blocks = [
            np.append(rng.uniform(-1, 1, fan_in * fan_out) * math.sqrt(6 / (fan_in + fan_out)), np.zeros(fan_out))
            for fan_in, fan_out in sizes
        ]
    else:
        blocks = [rng.uniform(-1, 1, (fan_in + 1) * fan_out) / math.sqrt(fan_in) for fan_in, fan_out in sizes]
    return np.concatenate(blocks, dtype=np.float32)


def split_layers(sizes: Sizes, weights: Array) -> Layers:
    """Views of a flat vector of weights."""
    layers, start = [], 0
    for fan_in, fan_out in sizes:
        block = weights[start : (start := start + (fan_in + 1) * fan_out)].reshape(fan_in + 1, fan_out)
        layers.append((block[:-1], block[-1:]))
    return layers


def forward(ops: Ops, layers: Layers, x: Array, limit: float = OUTPUT_LIMIT) -> Array:
    for weight, bias in layers[:-1]:
        x = ops.tanh(ops.affine(bias, x, weight))
    weight, bias = layers[-1]
    return ops.bound(ops.affine(bias, x, weight), limit)
