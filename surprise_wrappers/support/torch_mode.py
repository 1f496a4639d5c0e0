"""Keeps our torch code and that of whoever steps the env from changing each other."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def own_mode(device: torch.device, gradients: bool = False) -> Iterator[None]:
    """Full precision, with tensors that a later fit may use."""
    with torch.inference_mode(False), torch.set_grad_enabled(gradients), torch.autocast(device.type, enabled=False):
        yield


@contextmanager
def own_randomness(device: torch.device, seed: int) -> Iterator[None]:
    """Seed torch's global generators, and afterwards put them back as they were."""
    generators = [torch.default_generator]
    if device.type == "cuda":
        current = torch.cuda.current_device()
        generators.append(torch.cuda.default_generators[current if device.index is None else device.index])
    states = [generator.get_state() for generator in generators]
    try:
        for generator in generators:
            generator.manual_seed(seed)
        yield
    finally:
        for generator, state in zip(generators, states, strict=True):
            generator.set_state(state)
