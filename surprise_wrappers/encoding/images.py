"""A fixed convolutional encoder, which turns a frame into a short vector of features."""

import math

import numpy as np
import torch
from gymnasium import spaces
from torch.nn import functional

from surprise_wrappers.support.arrays import Array
from surprise_wrappers.support.torch_mode import own_mode

FEATURES = 64
CHANNELS = 16
SMALLEST_SIDE = 7  # of an image of bytes
SMALLEST_FLOAT_SIDE = 32  # of any other, since a smaller matrix of numbers is more often a table or a stack of vectors
GRID = 21  # the first layer's stride shrinks each side to at most this


def picture_axes(space: spaces.Space, bytes_only: bool = False) -> int | None:
    """The axis of the height, which the width follows, or None if the space holds no picture."""
    if not isinstance(space, spaces.Box) or (bytes_only and space.dtype != np.uint8) or not 2 <= len(space.shape) <= 4:
        return None
    # Colours and stacked frames come before or after the picture, on shorter axes.
    sides = [min(pair) for pair in zip(space.shape, space.shape[1:], strict=False)]
    smallest = SMALLEST_SIDE if space.dtype == np.uint8 else SMALLEST_FLOAT_SIDE
    return int(np.argmax(sides)) if max(sides) >= smallest else None


class ImageEncoder:
    """Two random convolutions and a random projection (Burda et al. 2018, arXiv:1808.04355).

    It never learns, so features in the replay memory never go stale. Every weight is +1 or -1, so
    float32 adds bytes up exactly, and a frame of them has the same features in a batch of any size.
    """

    def __init__(self, shape: tuple[int, ...], axis: int) -> None:
        height, width = shape[axis : axis + 2]
        self._shape = (math.prod(shape[:axis]), height, width, math.prod(shape[axis + 2 :]))
        self._on: dict[torch.device, list[torch.Tensor]] = {}
        self._stride = (math.ceil(height / GRID), math.ceil(width / GRID))
        self._padding = (0, -width % self._stride[1], 0, -height % self._stride[0])
        rows, columns = (math.ceil(side / step / 2) for side, step in zip((height, width), self._stride, strict=True))
        # Saved models depend on these weights, and only RandomState promises a stream that never changes.
        rng = np.random.RandomState(0)

        def signs(*shape: int) -> np.ndarray:
            return (rng.randint(2, size=shape) * 2 - 1).astype(np.float32)

        first, second = signs(CHANNELS, self._shape[0] * self._shape[3], *self._stride), signs(CHANNELS, CHANNELS, 3, 3)
        self._weights = first, second, signs(CHANNELS * rows * columns, FEATURES)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_on": {}}

    def __call__(self, frames: Array) -> Array:
        """(n, pixels) -> (n, FEATURES), where the frames are."""
        on_host = isinstance(frames, np.ndarray)
        x = torch.from_numpy(np.require(frames, requirements=["C", "W"])) if on_host else frames
        with own_mode(x.device):
            # Slices keep the float copy of a wide batch small.
            most = 512 if x.is_cuda else 64
            features = self._encode(x) if x.shape[0] <= most else torch.cat([*map(self._encode, x.split(most))])
        return features.numpy() if on_host else features

    def _encode(self, x: torch.Tensor) -> torch.Tensor:
        # On CUDA a float32 convolution is rounded to TF32.
        dtype, device = torch.float64 if x.is_cuda else torch.float32, x.device
        if device not in self._on:
            self._on[device] = [torch.tensor(weights, dtype=dtype, device=device) for weights in self._weights]
        first, second, projection = self._on[device]
        x = x.reshape(-1, *self._shape).permute(0, 1, 4, 2, 3).flatten(1, 2).to(dtype)
        if any(self._padding):
            x = functional.pad(x, self._padding)
        x = functional.conv2d(x, first, stride=self._stride).relu_()
        x = functional.conv2d(x, second, stride=2, padding=1).relu_()
        return x.flatten(1) @ projection
