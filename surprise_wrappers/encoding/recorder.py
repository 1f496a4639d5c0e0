"""Pairs each observation of n envs with its true successor."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from surprise_wrappers.encoding.rows import MISFITS, RowEncoder, is_sound
from surprise_wrappers.encoding.spaces import batched
from surprise_wrappers.encoding.transitions import Step, Transitions, blank_outcomes, map_arrays
from surprise_wrappers.support.compiled import compiled_in_place, ready


def _misfit(error: Exception) -> ValueError:
    return ValueError(f"The observation does not match the env's observation space: {error}")


@compiled_in_place
def close_rows(
    inputs: np.ndarray,
    upcoming: np.ndarray,
    rewards: np.ndarray,
    classes: np.ndarray,
    rows: np.ndarray,
    after: np.ndarray,
) -> bool:
    """Fill ``rows`` from the inputs and what came after, move the inputs on, and say whether all is well.

    It is compiled because, for a few envs, each NumPy call would cost more than all of this.
    """
    width, well = after.shape[1], True
    for env in range(len(rows)):
        before, row = inputs[env], rows[env]
        change = row[len(before) :]
        for i in range(len(before)):
            row[i] = before[i]
        for i in range(width):
            change[i] = after[env, i] - before[i]
        for i in range(width):
            before[i] = upcoming[env, i]
        well &= is_sound(row, width, classes) and abs(rewards[env]) < math.inf
    return well


@compiled_in_place
def _strike_placeholders(
    last: np.ndarray, outcomes: np.ndarray, low: np.ndarray, high: np.ndarray, reals: int, known: np.ndarray
) -> None:
    """No agent reads a terminated episode's last observation, so one outside its space may be any filler."""
    for env in range(len(last)):
        if outcomes[env].done:
            for i in range(0 if outcomes[env].terminated else reals, len(low)):
                known[env] &= low[i] <= last[env, i] <= high[i] and abs(last[env, i]) < math.inf


class Recorder:
    """Remembers each env's last observation, so that no pair ever spans a reset.

    A step is put together in place, because at a few envs each new array has a visible cost.
    """

    def __init__(self, encoder: RowEncoder, num_envs: int, name: str, keep_raw: bool) -> None:
        self._who, self._keep_raw = f"Env {{}} ({name})", keep_raw
        self.doubts_last_obs = False  # whether one that equals the next episode's first counts as unknown
        self._start(encoder, num_envs)
        self._kept = list(vars(self))
        self._make_views()

    def _start(self, encoder: RowEncoder, num_envs: int) -> None:
        self._encoder, layout = encoder, encoder.layout
        self._inputs = np.zeros((num_envs, layout.change_start), layout.dtype)  # observations and actions
        self._bounds = [bound.astype(layout.dtype) for bound in (encoder.obs.low, encoder.obs.high)]
        self._raw_obs: Any = None
        # The envs whose next step is no transition, or None if there are none.
        self._idle: np.ndarray | None = np.ones(num_envs, dtype=bool)

    def _make_views(self) -> None:
        layout, encoder, count = self._encoder.layout, self._encoder, len(self._inputs)
        self._obs, self._actions = np.split(self._inputs, [layout.obs_width], 1)
        self._outcomes, self._eventful = blank_outcomes(count), True
        self._counted, self._everyone = self._outcomes["counted"], np.arange(count)
        rows = np.zeros((count, layout.width), layout.dtype)
        rewards, terminated, dones = (self._outcomes[field] for field in ("reward", "terminated", "done"))
        self._batch = Transitions(layout, rows, rewards, terminated, dones, self._everyone, refilled=True)
        self._step = Step(self._batch, self._outcomes)
        self._next_obs, self._one_obs = np.zeros_like(self._obs), np.zeros_like(self._obs[:1])
        self._write_next_obs, self._write_one_obs = map(encoder.obs.writer, (self._next_obs, self._one_obs))
        fixed = self._inputs, self._next_obs, self._batch.rewards, encoder.classes, self._batch.rows
        self._close_rows = partial(close_rows, *fixed)
        self._close_plain_rows = ready(partial(self._close_rows, self._next_obs))
        self._one_action = np.zeros_like(self._actions[:1])
        self._write_one_action = encoder.action.writer(self._one_action)
        # Takes a batch of actions. Call it before the step, in which the env may change them.
        self.act = encoder.action.writer(self._actions)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*self._kept, "_kept")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make_views()

    def use(self, encoder: RowEncoder) -> None:
        """If it is another encoder, the observations that are held mean nothing, and the next step is no transition."""
        if encoder is not self._encoder:
            self._start(encoder, len(self._inputs))
            self._make_views()

    def reset(self, obs: Any, mask: np.ndarray | None = None) -> None:
        """Start new episodes in the envs of ``mask``, or in all."""
        try:
            self._write_next_obs(obs)
        except MISFITS as error:
            raise _misfit(error) from error
        self._idle = None if mask is None or self._idle is None else self._idle & ~mask
        if self._keep_raw:
            self._raw_obs = batched(self._encoder.observation_space, obs)
        # Closing a row, which is then dropped, both checks the observations and moves on to them.
        if not self._close_rows(self._next_obs):
            self._refuse_observations(self._everyone if mask is None else np.flatnonzero(mask))

    def skip_next(self, mask: np.ndarray) -> None:
        """The next step of these envs is no transition: it only resets them, or starts from an unseen state."""
        self._idle, self._eventful = mask.copy() if self._idle is None else self._idle | mask, True

    def act_each(self, actions: Iterable[Any]) -> None:
        """Like ``act``, for a list with one action for each env."""
        for index, action in enumerate(actions):
            self._write_one_action(action)
            self._actions[index] = self._one_action

    def step(
        self,
        obs: Any,
        rewards: Any,
        infos: Any,
        ends: tuple[Any, Any] | None = None,
        last_obs: Mapping[int, Any] | None = None,
    ) -> Step:
        """The step, good until the next one. ``ends`` indexes the envs that terminated, and those that are done.

        Envs that have already reset themselves give ``last_obs``, which holds None where the successor is unknown.
        """
        batch = self._batch
        batch.rewards[0 if type(rewards) is float else ...] = rewards
        batch.infos = infos
        if self._eventful or ends is not None:
            return self._eventful_step(obs, ends, last_obs)
        try:
            self._write_next_obs(obs)
        except MISFITS as error:
            raise _misfit(error) from error
        if not self._close_plain_rows():
            self._refuse(self._everyone)
        return self._step

    def _eventful_step(self, obs: Any, ends: tuple[Any, Any] | None, last_obs: Mapping[int, Any] | None) -> Step:
        """One that ends an episode, follows such a step or a reset, or keeps raw observations."""
        batch, step, fits = self._batch, self._step, True
        batch.terminated[:] = batch.dones[:] = False
        self._counted[:] = True if self._idle is None else ~self._idle
        step.transitions, step.any_done = batch, ends is not None
        self._eventful = self._keep_raw or step.any_done or self._idle is not None
        try:
            self._write_next_obs(obs)
        except MISFITS as error:
            if ends is None or last_obs is not None or len(self._obs) > 1:
                raise _misfit(error) from error
            fits = False  # one env's last observation, which may be any filler
        if self._keep_raw and fits:
            batch.raw_obs, self._raw_obs = self._raw_obs, batched(self._encoder.observation_space, obs)
            batch.raw_next_obs = self._raw_obs
        known, all_known, after = self._counted.copy(), self._idle is None, self._next_obs
        known[0], self._idle = known[0] and fits, None
        if ends is not None:
            batch.terminated[ends[0]] = batch.dones[ends[1]] = True
            if last_obs is None:
                self._idle = batch.dones.copy()
            else:
                after = self._successors(last_obs, known)
            reals = batch.layout.real_obs_width
            _strike_placeholders(after, self._outcomes, *self._bounds, reals, known)
            all_known = np.count_nonzero(known) == len(known)
        well = self._close_rows(after)
        if not all_known:
            (envs,) = known.nonzero()
            step.transitions = batch.take(envs)
        if not well:
            self._refuse(np.flatnonzero(~batch.dones) if last_obs is None else self._everyone)
        return step

    def _successors(self, last_obs: Mapping[int, Any], known: np.ndarray) -> np.ndarray:
        """The next observations, with each ended episode's last one in place of the new episode's first."""
        after, batch = self._next_obs.copy(), self._batch
        batch.raw_next_obs = map_arrays(np.copy, batch.raw_next_obs)
        for env, last in last_obs.items():
            try:
                self._write_one_obs(last)
            except MISFITS:
                last = None
            if last is None or (self.doubts_last_obs and self._one_obs.tobytes() == after[env].tobytes()):
                known[env] = False
                continue
            after[env] = self._one_obs
            if self._keep_raw:
                raw = batched(self._encoder.observation_space, last)
                map_arrays(lambda many, one, env=env: np.copyto(many[env : env + 1], one), batch.raw_next_obs, raw)
        return after

    def _refuse(self, going_on: np.ndarray) -> None:
        """Raise for a bad value that an agent would read. ``going_on`` are the envs that act on their observation."""
        self._skip_bad_observations()
        self._encoder.check(self._who, self._step.transitions)
        self._encoder.refuse(self._who, self._everyone, {"reward": self._batch.rewards[:, None]})
        self._refuse_observations(going_on)

    def _refuse_observations(self, envs: np.ndarray) -> None:
        self._skip_bad_observations()
        self._encoder.refuse(self._who, envs, {"observation": self._obs[envs]})

    def _skip_bad_observations(self) -> None:
        """A caller who catches the error can go on: a bad observation starts no transition."""
        self.skip_next(self._encoder.bad_entries(self._obs).sum(1) > 0)
