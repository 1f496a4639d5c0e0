"""All that a bonus has learned in a run: how it starts, moves to a device, and is saved and loaded."""

import io
import os
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch

from surprise_wrappers.bonuses.composite import Composite
from surprise_wrappers.bonuses.context import Context
from surprise_wrappers.bonuses.payment import Payment
from surprise_wrappers.encoding import device_steps
from surprise_wrappers.encoding.images import BYTES_ONLY
from surprise_wrappers.encoding.rows import RowEncoder
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.budget import Budget, memory_cap
from surprise_wrappers.models.dynamics import DynamicsModel
from surprise_wrappers.models.history import History
from surprise_wrappers.options import Settings
from surprise_wrappers.saving import state_file
from surprise_wrappers.success.rate import SuccessRate
from surprise_wrappers.support.archive import write_atomically
from surprise_wrappers.support.state import require

_STREAM = (0x5355,)  # keeps our draws apart from those of an env that has the same seed
# What a file may hold beyond max_memory: tables of visits, in all and for each env's episode.
_TABLE_BYTES, _EPISODE_BYTES = 2**24, 2**18


def _generator(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=_STREAM))


class BonusState:
    """The base of ``IntrinsicReward``, which adds the steps."""

    def __init__(self, settings: Settings, encoder: RowEncoder, num_envs: int, bonus: Composite) -> None:
        self.settings, self.encoder, self.num_envs, self.bonus = settings, encoder, num_envs, bonus
        self._loaded = self._replayed = False
        # Is told the encoder after each load, since a file can call for another.
        self.on_loaded: Callable[[RowEncoder], None] | None = None
        self._device_known = False  # until the first step, so that a constructor touches no GPU
        self._start_afresh(_generator(settings.seed), torch.device("cpu"))

    @property
    def transitions_seen(self) -> int:
        """Those that it has learned from, over all envs."""
        return self.context.transitions_seen

    def save_state(self, path: str | os.PathLike[str]) -> None:
        """Write all that has been learned, the generator and the memory to exactly this path."""
        write_atomically(path, self._write)

    def load_state(self, path: str | os.PathLike[str]) -> None:
        """Go on from a saved state, with the present options. A file that is damaged or differs changes nothing."""
        with Path(path).expanduser().open("rb") as file:
            self.read(file, str(path))

    def to_bytes(self, max_row_bytes: int) -> bytes:
        """The state's file, with only as many transitions as fit in ``max_row_bytes``."""
        self._write(file := io.BytesIO(), max_row_bytes)
        return file.getvalue()

    def read(self, file: IO[bytes], source: str) -> None:
        """``load_state`` from an open file."""
        self._collect()
        before, bonus_before = dict(vars(self)), deepcopy(self.bonus.state_dict())
        cap = memory_cap(self.settings, self.num_envs) + _TABLE_BYTES + _EPISODE_BYTES * self.num_envs

        def identity(theirs: state_file.Identity) -> state_file.Identity:
            """A model that was fitted to other fixed features of an image, or to its pixels, goes on with those."""
            for encoder in (self.settings.encoder, "random", BYTES_ONLY):
                if self.encoder.layout.width != theirs["width of a transition"]:
                    given = self.encoder.observation_space, self.encoder.action_space, self.settings.obs_keys
                    self.encoder = RowEncoder(*given, encoder)
            return self._identity()

        def fresh() -> state_file.State:
            self._start_afresh(_generator(0), self.context.device)
            return self._state()

        try:
            with state_file.reading(file, source, identity, cap, fresh) as state:
                self._restore(state)
        except BaseException:
            started = self.context is not before["context"]
            vars(self).update(before)
            if started:
                self._set_up_bonus(bonus_before)
            raise
        if self.on_loaded is not None:
            self.on_loaded(self.encoder)

    def follow_seed(self, seed: int | None) -> None:
        """Take the env's seed, unless there is one of our own or something has been learned."""
        if seed is not None and self.settings.seed is None and not (self.transitions_seen or self._loaded):
            self._start_afresh(_generator(seed), self.context.device)

    def expect_replay(self) -> None:
        """From now on, a replay buffer scores the transitions again."""
        if not self._replayed:
            self.context.replayed = self._replayed = True
            self._set_up_bonus(deepcopy(self.bonus.state_dict()))

    def follow_device(self, device: torch.device | None) -> None:
        """Under ``device="auto"``, use the agent's GPU or none. Without an agent, use a GPU if there is one."""
        if self.settings.device != "auto":
            device = torch.device(self.settings.device)
        elif device is None:
            device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        device, self._device_known = device if device.type == "cuda" else torch.device("cpu"), True
        if device != self.context.device:
            self.context.device = self.context.model.device = device
            self._set_up_bonus(deepcopy(self.bonus.state_dict()))

    def _start_afresh(self, rng: np.random.Generator, device: torch.device) -> None:
        settings, encoder, count, lag = self.settings, self.encoder, self.num_envs, self.bonus.lag
        model, success = DynamicsModel(encoder.layout, settings, device, lag), SuccessRate(settings, count)
        env = encoder.observation_space, encoder.action_space, count, encoder.layout
        self.context = Context(*env, settings, device, rng, model, success, replayed=self._replayed)
        self._set_up_bonus()
        layers = [*(model.sizes if self.bonus.uses_model else ()), *self.context.layers]
        budget = Budget.of(settings, encoder.layout, count, layers, lag)
        self.history = History(encoder.layout, settings, budget, count, rng)
        self._keep, self._uses_memory = self.history.waiting.add, self.bonus.uses_memory
        self.fits, self._next_fit = 0, budget.train_freq
        self._on_device = device_steps.DeviceSteps()

    def _set_up_bonus(self, state: dict[str, Any] | None = None) -> None:
        self.bonus.context, self.context.layers = self.context, []
        self.bonus.setup()
        if state is not None:
            self.bonus.load_state_dict(state)
        follows, learns, self._resets = map(self.bonus.hooks, ("follow", "learn", "reset"))
        self._step_hooks = {False: follows, True: follows + learns}  # by whether it is learning
        self.payment = Payment(self.bonus.terms())
        self._shares: dict[Any, float] = {}  # of what each plain bonus paid between the last two fits

    def _collect(self) -> None:
        """Bring the steps that wait on a device to the host. A bad one is left out, and then reported."""
        if not self._on_device:
            return
        rows, outcomes, valid = self._on_device.take()
        rewards, envs = outcomes["reward"].copy(), np.arange(len(rows)) % self.num_envs
        sound = self.encoder.sound(rows) & np.isfinite(rewards)
        outcomes["counted"] &= np.isfinite(rewards)
        outcomes["reward"][~outcomes["counted"]] = 0
        self.context.success.add(outcomes)
        kept = rows if (valid & sound).all() else rows[valid & sound]
        self.context.transitions_seen -= len(rows) - len(kept)
        if self._uses_memory:
            self._keep(kept)
        bad = valid & ~sound
        self.encoder.check("Env {}", Transitions(self.encoder.layout, rows[bad], rewards[bad], env_indices=envs[bad]))

    def _identity(self) -> state_file.Identity:
        return {
            **self.encoder.identity(),
            "bonus": self.bonus.describe(),
            "lag": self.bonus.lag,
            **{name: getattr(self.settings, name) for name in ("net_arch", "networks", "target", "fit", "scaling")},
        }

    def _state(self, max_row_bytes: int | None = None) -> state_file.State:
        return {
            "transitions_seen": self.transitions_seen,
            "fits": self.fits,
            "since_fit": self.transitions_seen - self._next_fit + self.history.budget.train_freq,
            "rng": self.context.rng.bit_generator.state,
            "history": self.history.state_dict(max_row_bytes),
            "model": self.context.model.state_dict(),
            "success": self.context.success.state_dict(),
            "bonus": self.bonus.state_dict(),
        }

    def _write(self, file: IO[bytes], max_row_bytes: int | None = None) -> None:
        self._collect()
        state_file.write(file, self._identity(), self._state(max_row_bytes))

    def _restore(self, state: state_file.State) -> None:
        context, counts = self.context, [state[name] for name in ("transitions_seen", "fits", "since_fit")]
        require(all(isinstance(count, int) and count >= 0 for count in counts), "a count is no whole number")
        context.transitions_seen, self.fits, since_fit = counts
        self._next_fit += context.transitions_seen - since_fit
        context.rng.bit_generator.state, self._loaded = state["rng"], True
        self.history.load_state_dict(state["history"])
        context.model.load_state_dict(state["model"])
        context.success.load_state_dict(state["success"])
        self.bonus.load_state_dict(state["bonus"])
        if state.get("refit"):  # a migration has left the bonus to work the rest out
            self.bonus.fit(self.history)
        self.payment, self._shares = Payment(self.bonus.terms()), {}
