"""What every bonus is told of the run that it serves."""

from dataclasses import dataclass, field

import numpy as np
import torch
from gymnasium import spaces

from surprise_wrappers.encoding.transitions import Layout
from surprise_wrappers.models.dynamics import DynamicsModel
from surprise_wrappers.options import Settings
from surprise_wrappers.success.rate import SuccessRate


@dataclass(eq=False)
class Context:
    observation_space: spaces.Space  # of one env
    action_space: spaces.Space
    num_envs: int
    layout: Layout  # of the flat transitions
    settings: Settings  # the options
    device: torch.device  # where networks belong
    rng: np.random.Generator  # it is saved with the state
    model: DynamicsModel  # shared by all parts, and fitted if one of them sets uses_model
    success: SuccessRate
    layers: list[tuple[int, int]] = field(default_factory=list)  # of the parts' Networks, to count towards max_memory
    replayed: bool = False  # whether an agent's replay buffer scores its transitions again
    transitions_seen: int = 0  # while learning, over all envs
