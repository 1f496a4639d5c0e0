"""The quick way for a caller's own (s, a, s') to become a step."""

from functools import partial
from typing import Any

import numpy as np

from surprise_wrappers.encoding.recorder import close_rows
from surprise_wrappers.encoding.rows import MISFITS, RowEncoder
from surprise_wrappers.encoding.transitions import Step, Transitions, blank_outcomes
from surprise_wrappers.support.arrays import to_host
from surprise_wrappers.support.compiled import ready


class Pairs:
    """Refills one batch in place, because at a few envs each new array has a visible cost."""

    def __init__(self, encoder: RowEncoder, num_envs: int) -> None:
        self.encoder, layout, self._shape = encoder, encoder.layout, (num_envs,)
        inputs, after = (np.zeros((num_envs, width), layout.dtype) for width in (layout.change_start, layout.obs_width))
        obs, actions = np.split(inputs, [layout.obs_width], 1)
        places = (encoder.obs, obs), (encoder.action, actions), (encoder.obs, after)
        self._writers = [each.writer(out, exact=True) for each, out in places]
        rows, outcomes = np.zeros((num_envs, layout.width), layout.dtype), blank_outcomes(num_envs)
        rewards, terminated, dones = (outcomes[field] for field in ("reward", "terminated", "done"))
        batch = Transitions(layout, rows, rewards, terminated, dones, np.arange(num_envs), refilled=True)
        self._step = Step(batch, outcomes)
        self._close = ready(partial(close_rows, inputs, after, rewards, encoder.classes, rows, after))

    def __reduce__(self) -> tuple[type, tuple[RowEncoder, int]]:
        return Pairs, (self.encoder, *self._shape)

    def step(self, transition: tuple[Any, Any, Any], endings: tuple[Any, Any, Any], infos: Any) -> Step | None:
        """From (s, a, s') and (rewards, terminated, truncated). None if anything is misshapen or bad."""
        step, batch = self._step, self._step.transitions
        try:
            for write, value in zip(self._writers, transition, strict=True):
                write(value)
            rewards, terminated, truncated = map(to_host, endings)
            if not rewards.shape == terminated.shape == truncated.shape == self._shape:
                return None
            batch.rewards[:], batch.terminated[:], batch.infos = rewards, terminated, infos
            np.logical_or(terminated, truncated, batch.dones)
        except MISFITS:
            return None
        step.any_done = 1 in batch.dones.tobytes()
        return step if self._close() else None
