"""Shields our torch code from the mode of whoever steps the env."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def own_mode(device: torch.device) -> Iterator[None]:
    """Full precision and no gradients, with tensors that a later fit may use."""
    with torch.inference_mode(False), torch.no_grad(), torch.autocast(device.type, enabled=False):
        yield
