"""A fixed convolutional encoder, which turns a frame into a short vector of features."""

import math

import numpy as np
import torch
from gymnasium import spaces
from torch.nn import functional

from surprise_wrappers.torch_mode import own_mode

FEATURES = 64
CHANNELS = 16
SMALLEST_SIDE = 7
GRID = 21  # the first layer's stride shrinks each side to at most this


def picture_axes(space: spaces.Space) -> int | None:
    """The axis of the height, which the width follows, or None if the space holds no picture."""
    if not isinstance(space, spaces.Box) or space.dtype != np.uint8 or not 2 <= len(space.shape) <= 4:
        return None
    # Colours and stacked frames come before or after the picture, on shorter axes.
    sides = [min(pair) for pair in zip(space.shape, space.shape[1:], strict=False)]
    return int(np.argmax(sides)) if max(sides) >= SMALLEST_SIDE else None


class ImageEncoder:
    """Two random convolutions and a random projection (Burda et al. 2018, arXiv:1808.04355).

    It never learns, so features in the replay memory never go stale. Every weight is +1 or -1, so
    float32 adds the pixels up exactly, and a frame has the same features in a batch of any size.
    """

    def __init__(self, shape: tuple[int, ...], axis: int, device: torch.device) -> None:
        height, width = shape[axis : axis + 2]
        self._shape = (math.prod(shape[:axis]), height, width, math.prod(shape[axis + 2 :]))
        self._device = device
        self._stride = (math.ceil(height / GRID), math.ceil(width / GRID))
        self._padding = (0, -width % self._stride[1], 0, -height % self._stride[0])
        rows, columns = (math.ceil(side / step / 2) for side, step in zip((height, width), self._stride, strict=True))
        # Saved models depend on these weights, and only RandomState promises a stream that never changes.
        rng = np.random.RandomState(0)

        def signs(*shape: int) -> torch.Tensor:
            return torch.tensor(rng.randint(2, size=shape) * 2 - 1, dtype=torch.float32, device=device)

        self._first = signs(CHANNELS, self._shape[0] * self._shape[3], *self._stride)
        self._second = signs(CHANNELS, CHANNELS, 3, 3)
        self._projection = signs(CHANNELS * rows * columns, FEATURES)

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        """(n, pixels) bytes -> (n, FEATURES) floats."""
        # Slices keep the float copy of a wide batch small.
        with own_mode(self._device):
            return np.concatenate([self._encode(frames[i : i + 64]) for i in range(0, len(frames), 64)])

    def _encode(self, frames: np.ndarray) -> np.ndarray:
        x = torch.from_numpy(np.require(frames, requirements=["C", "W"])).to(self._device)
        x = x.view(-1, *self._shape).permute(0, 1, 4, 2, 3).flatten(1, 2).float()
        if any(self._padding):
            x = functional.pad(x, self._padding)
        x = functional.conv2d(x, self._first, stride=self._stride).relu_()
        x = functional.conv2d(x, self._second, stride=2, padding=1).relu_()
        return (x.flatten(1) @ self._projection).cpu().numpy()
