"""Fixed functions that turn a frame into a short vector of features."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch.nn import functional

from surprise_wrappers.support.arrays import Array, DeviceCopies, join
from surprise_wrappers.support.torch_mode import own_mode

SMALLEST_SIDE = 7  # of an image of bytes
SMALLEST_FLOAT_SIDE = 32  # of any other, since a smaller matrix of numbers is more often a table or a stack of vectors
FEATURES, CHANNELS = 64, 16  # of the random network
GRID = 21  # its first layer's stride shrinks each side to at most this
SHADES, MOST_PLANES, SAMPLED_SIDE = 8, 4, 64  # of the centroids
THUMBNAIL = 256  # values at most


def picture_axes(space: spaces.Space, bytes_only: bool = False) -> int | None:
    """The axis of the height, which the width follows, or None if the space holds no picture."""
    if not isinstance(space, spaces.Box) or (bytes_only and space.dtype != np.uint8) or not 2 <= len(space.shape) <= 4:
        return None
    # Colours and stacked frames come before or after the picture, on shorter axes.
    sides = [min(pair) for pair in zip(space.shape, space.shape[1:], strict=False)]
    smallest = SMALLEST_SIDE if space.dtype == np.uint8 else SMALLEST_FLOAT_SIDE
    return int(np.argmax(sides)) if max(sides) >= smallest else None


class RandomFeatures:
    """Two random convolutions and a random projection (Burda et al. 2018, arXiv:1808.04355).

    Every weight is +1 or -1, so float32 adds bytes up exactly, and a frame has the same features in any batch.
    """

    width = FEATURES

    def __init__(self, space: spaces.Box, planes: int, height: int, width: int) -> None:
        self._stride = (math.ceil(height / GRID), math.ceil(width / GRID))
        self._padding = (0, -width % self._stride[1], 0, -height % self._stride[0])
        rows, columns = (math.ceil(side / step / 2) for side, step in zip((height, width), self._stride, strict=True))
        # Saved models depend on these weights, and only RandomState promises a stream that never changes.
        rng = np.random.RandomState(0)
        shapes = (CHANNELS, planes, *self._stride), (CHANNELS, CHANNELS, 3, 3), (CHANNELS * rows * columns, FEATURES)
        weights = [rng.randint(2, size=shape) * 2.0 - 1 for shape in shapes]
        # On CUDA a float32 convolution is rounded to TF32.
        self._weights = {True: weights, False: [each.astype(np.float32) for each in weights]}
        self._copies = DeviceCopies()

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        first, second, projection = (self._copies(each, x.device) for each in self._weights[x.is_cuda])
        x = x.to(first.dtype)
        if any(self._padding):
            x = functional.pad(x, self._padding)
        x = functional.conv2d(x, first, stride=self._stride).relu_()
        x = functional.conv2d(x, second, stride=2, padding=1).relu_()
        return (x.flatten(1) @ projection).float()


class Centroids:
    """For each of eight shades of each of the last four planes, the mean row and column of its pixels, or 0.

    A thing of a colour of its own gets coordinates of its own, whatever goes on behind it.
    """

    def __init__(self, space: spaces.Box, planes: int, height: int, width: int) -> None:
        self._low, span = float(space.low.min()), float(space.high.max()) - float(space.low.min())
        self.width = 2 * SHADES * min(planes, MOST_PLANES) * (0 < span < math.inf)
        self._shades_per_unit = SHADES / (span + (space.dtype.kind != "f") or 1)
        self._steps = [math.ceil(side / SAMPLED_SIDE) for side in (height, width)]
        row, column = np.mgrid[: height : self._steps[0], : width : self._steps[1]]
        # A pixel's count, row and column share one integer, so that one pass adds up all three.
        self._places = (1 + (row << 14) + (column << 38)).ravel()
        self._copies = DeviceCopies()

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        x = x[:, -MOST_PLANES:, :: self._steps[0], :: self._steps[1]].float().flatten(2)
        shades = (x - self._low).mul_(self._shades_per_unit).nan_to_num_().clamp_(0, SHADES - 1).long()
        places = self._copies(self._places, x.device).expand_as(shades)
        sums = shades.new_zeros(*shades.shape[:2], SHADES).scatter_add_(2, shades, places)
        counts = (sums & 2**14 - 1).clamp_(min=1)
        return (torch.stack([sums >> 14 & 2**24 - 1, sums >> 38], 3) / counts[..., None]).flatten(1)


class Thumbnail:
    """The means of a coarse grid of each plane, for an encoder that learns."""

    def __init__(self, space: spaces.Box, planes: int, height: int, width: int) -> None:
        side = max(math.isqrt(THUMBNAIL // planes), 1)
        self._block = [math.ceil(each / side) for each in (height, width)]
        self.width = planes * math.ceil(height / self._block[0]) * math.ceil(width / self._block[1])

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        return functional.avg_pool2d(x.float(), self._block, ceil_mode=True).flatten(1)


BYTES_ONLY = "random_for_bytes"  # for actions, and for states from when only bytes made an image
# What is stored of an image, by the option ``encoder``.
ENCODERS: dict[str, list[Callable[..., Any]]] = {
    "fixed": [RandomFeatures, Centroids],
    "random": [RandomFeatures],
    "inverse_dynamics": [Thumbnail],
    BYTES_ONLY: [RandomFeatures],
}


class ImageEncoder:
    """It never learns, so features in the replay memory never go stale."""

    def __init__(self, space: spaces.Box, axis: int, encoder: str) -> None:
        shape = space.shape
        self._shape = (math.prod(shape[:axis]), *shape[axis : axis + 2], math.prod(shape[axis + 2 :]))
        sizes = self._shape[0] * self._shape[3], *self._shape[1:3]
        self._parts = [part for kind in ENCODERS[encoder] if (part := kind(space, *sizes)).width]
        self.width: int = sum(part.width for part in self._parts)

    def __call__(self, frames: Array) -> Array:
        """(n, pixels) -> (n, width), where the frames are."""
        on_host = isinstance(frames, np.ndarray)
        x = torch.from_numpy(np.require(frames, requirements=["C", "W"])) if on_host else frames
        with own_mode(x.device):
            # Slices keep the float copy of a wide batch small.
            most = 512 if x.is_cuda else 64
            features = self._encode(x) if x.shape[0] <= most else torch.cat([*map(self._encode, x.split(most))])
        return features.numpy() if on_host else features

    def _encode(self, x: torch.Tensor) -> torch.Tensor:
        planes = x.reshape(-1, *self._shape).permute(0, 1, 4, 2, 3).flatten(1, 2)
        return join([part(planes) for part in self._parts])
