"""How often and on how much to fit, within ``max_memory``. Settings that cannot fit in it are refused."""

from typing import NamedTuple

from surprise_wrappers.encoding.transitions import Layout
from surprise_wrappers.models.layers import Sizes, weight_count
from surprise_wrappers.models.memory import MEMORIES
from surprise_wrappers.options import Settings

TRAIN_FREQ = 5_000
STEPS_BETWEEN_FITS = 32  # of each env: about a rollout of the agents that use thousands
BATCH_SIZE, LARGEST_BATCH_SIZE = 128, 4_096
BUFFER_SIZE = {"default": 1_000_000, "paper": 5_000_000}
MAX_MEMORY, MEMORY_FOR_EACH_ENV = 2**28, 2**18


def memory_cap(settings: Settings, num_envs: int) -> int:
    return settings.max_memory or max(MAX_MEMORY, MEMORY_FOR_EACH_ENV * num_envs)


class Budget(NamedTuple):
    train_freq: int
    batch_size: int
    buffer_size: int

    @classmethod
    def of(cls, settings: Settings, layout: Layout, num_envs: int, layers: Sizes, lag: int) -> Budget:
        """``layers`` are those of all the networks, and ``lag`` is how many older weights are kept."""
        cap, usual_freq = memory_cap(settings, num_envs), max(TRAIN_FREQ, STEPS_BETWEEN_FITS * num_envs)
        # Many envs make fits rarer. Larger batches then keep the number of samples for each transition.
        growth = max((settings.train_freq or usual_freq) / TRAIN_FREQ, 1) if usual_freq > TRAIN_FREQ else 1
        batch_size = settings.batch_size or min(int(BATCH_SIZE * growth), LARGEST_BATCH_SIZE)
        # In training: weights, gradient and two moments, then the weights kept for scoring.
        model = 4 * weight_count(layers) * (5 + lag)
        minibatch = 4 * batch_size * (layers[0][0] + sum(fan_out for _, fan_out in layers)) if layers else 0
        if settings.fit == "trust_region":  # it keeps a backward pass and a candidate's activations too
            minibatch *= 4
        free = cap - model - minibatch
        waiting_row = layout.dtype.itemsize * layout.width
        stored_row = 4 * layout.width + MEMORIES[settings.replay].extra_row_bytes
        train_freq = settings.train_freq or min(usual_freq, max(free // 4 // waiting_row, batch_size))
        room = (free - train_freq * waiting_row) // stored_row
        buffer_size = settings.buffer_size or min(BUFFER_SIZE[settings.preset], max(room, train_freq))
        if buffer_size > room:
            needs = {
                "the model (net_arch, lag, obs_keys)": model,
                f"batch_size={batch_size:,}": minibatch,
                f"train_freq={train_freq:,}": train_freq * waiting_row,
                f"buffer_size={buffer_size:,}": buffer_size * stored_row,
            }
            raise ValueError(
                f"These settings need {sum(needs.values()):,} bytes, but max_memory is {cap:,}. "
                "Raise max_memory, or shrink one of these: "
                + "; ".join(f"{name} takes {size:,}" for name, size in needs.items())
            )
        return cls(train_freq, batch_size, buffer_size)
