"""Shares ``max_memory`` out, and refuses settings that cannot fit in it."""

from typing import NamedTuple

from surprise_wrappers.config import Settings
from surprise_wrappers.dynamics.form import Form, weight_count
from surprise_wrappers.replay.memory import MEMORIES
from surprise_wrappers.transitions import Layout

TRAIN_FREQ = 5_000
BUFFER_SIZE = {"default": 1_000_000, "paper": 5_000_000}


class Budget(NamedTuple):
    train_freq: int
    buffer_size: int

    @classmethod
    def of(cls, settings: Settings, layout: Layout, form: Form, itemsize: int, lag: int) -> "Budget":
        """``itemsize`` is that of the rows that wait for the next fit; the replay memory is float32."""
        sizes = form.sizes(layout)
        # In training: weights, gradient and two moments, then the models kept for scoring.
        model = 4 * weight_count(sizes) * (5 + lag)
        minibatch = 4 * settings.batch_size * (sizes[0][0] + sum(fan_out for _, fan_out in sizes))
        if settings.fit == "trust_region":  # it keeps a backward pass and a candidate's activations too
            minibatch *= 4
        free = settings.max_memory - model - minibatch
        waiting_row, stored_row = itemsize * layout.width, 4 * layout.width + MEMORIES[settings.replay].extra_row_bytes
        train_freq = settings.train_freq or min(TRAIN_FREQ, max(free // 4 // waiting_row, settings.batch_size))
        room = (free - train_freq * waiting_row) // stored_row
        buffer_size = settings.buffer_size or min(BUFFER_SIZE[settings.preset], max(room, train_freq))
        if buffer_size > room:
            needs = {
                "the model (net_arch, lag, obs_keys)": model,
                f"batch_size={settings.batch_size:,}": minibatch,
                f"train_freq={train_freq:,}": train_freq * waiting_row,
                f"buffer_size={buffer_size:,}": buffer_size * stored_row,
            }
            raise ValueError(
                f"These settings need {sum(needs.values()):,} bytes, but max_memory is {settings.max_memory:,}. "
                "Raise max_memory, or shrink one of these: "
                + "; ".join(f"{name} takes {size:,}" for name, size in needs.items())
            )
        return cls(train_freq, buffer_size)
