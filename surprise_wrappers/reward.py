"""The bonus with no env. It knows no particular bonus, and every wrapper is an adapter over it."""

import io
import os
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import IO, Any, Unpack

import numpy as np
import torch
from gymnasium import spaces

from surprise_wrappers.bonuses.context import Context
from surprise_wrappers.bonuses.payment import Payment
from surprise_wrappers.bonuses.registry import first_eta, make_bonus
from surprise_wrappers.encoding import device_steps
from surprise_wrappers.encoding.rows import RowEncoder
from surprise_wrappers.encoding.transitions import Step, Transitions, map_arrays
from surprise_wrappers.models.budget import Budget, memory_cap
from surprise_wrappers.models.dynamics import DynamicsModel
from surprise_wrappers.models.history import History
from surprise_wrappers.options import Options, Schedule, Settings, checked_eta, takes_options
from surprise_wrappers.saving import state_file
from surprise_wrappers.success.rate import SuccessRate
from surprise_wrappers.success.signal import read_successes
from surprise_wrappers.support.archive import write_atomically
from surprise_wrappers.support.arrays import Array, beside, to_device, to_host
from surprise_wrappers.support.parsing import non_negative
from surprise_wrappers.support.state import require
from surprise_wrappers.support.torch_mode import own_mode

_STREAM = (0x5355,)  # keeps our draws apart from those of an env that has the same seed
# What a file may hold beyond max_memory: tables of visits, in all and for each env's episode.
_TABLE_BYTES, _EPISODE_BYTES = 2**24, 2**18


def _generator(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=_STREAM))


@takes_options
class IntrinsicReward:
    """An exploration bonus for any training loop or data set. The spaces are those of one env.

    NumPy arrays in give an array out, and torch tensors give a tensor on their device.

    >>> reward = IntrinsicReward(spaces.Box(-9, 9, (2,)), spaces.Discrete(3), num_envs=4, train_freq=40)
    >>> for obs, next_obs in np.random.default_rng(0).normal(size=(20, 2, 4, 2)):
    ...     bonus = reward.step(obs, [0, 1, 2, 0], next_obs, np.zeros(4), [False] * 4, [False] * 4)
    >>> bonus.shape, reward.transitions_seen
    ((4,), 80)
    """

    def __init__(
        self, observation_space: spaces.Space, action_space: spaces.Space, num_envs: int = 1, **options: Unpack[Options]
    ) -> None:
        if isinstance(num_envs, bool) or not isinstance(num_envs, int | np.integer) or num_envs < 1:
            raise ValueError(f"num_envs must be a whole number from 1 up, but is {num_envs!r}.")
        self.settings = settings = Settings.parse(options)
        self.num_envs, self.bonus = int(num_envs), make_bonus(settings)
        self.encoder = RowEncoder(observation_space, action_space, settings.obs_keys)
        self._eta = first_eta(settings, self.bonus)
        self._success_option = settings.success
        self.frozen = self._loaded = False
        self._device_known = False  # until the first step, so that a constructor touches no GPU
        self._start_afresh(_generator(settings.seed), torch.device("cpu"))

    def step(
        self,
        obs: Any,
        actions: Any,
        next_obs: Any,
        rewards: Any,
        terminated: Any,
        truncated: Any,
        infos: Any = None,
        valid: Any = None,
    ) -> Array:
        """Score one step of all the envs, and then learn from it. Returns the bonus alone, of shape (num_envs,).

        :param next_obs: The true successors, so an ended episode's last observation and not the next one's first.
        :param rewards: The task's.
        :param infos: A dict with an array for each key, or a list with a dict for each env.
        :param valid: False for an env whose true successor is unknown, or that only reset. It is paid nothing and
            teaches nothing, and its reward counts towards success only if its episode ended.
        """
        tensor = device_steps.first_tensor(obs)
        batch = self._encode(obs, actions, next_obs, tensor)
        if len(batch) != self.num_envs:
            raise ValueError(f"step takes one row for each of num_envs={self.num_envs}, but obs has {len(batch)}.")
        valid = self.encoder.describe_step(batch, rewards, terminated, truncated, valid)
        batch.infos = infos
        if not isinstance(batch.rows, np.ndarray):
            with own_mode(batch.rows.device):
                return self._pay_on_device(batch, valid)
        self._collect()
        paid = self.pay(self.encoder.checked_step(batch, valid))
        return paid if tensor is None else to_device(paid, tensor.device)

    def score(self, obs: Any, actions: Any, next_obs: Any) -> Array:
        """The bonus for any number of transitions, each as if it were an episode's first step. Nothing changes."""
        tensor = device_steps.first_tensor(obs)
        batch = self._encode(obs, actions, next_obs, tensor)
        if isinstance(batch.rows, np.ndarray):
            self.encoder.check("Row {}", batch)
        with own_mode(self.context.device if tensor is None else tensor.device):
            paid = self._payment.values(batch, self._present_eta())
        return paid if tensor is None else to_device(paid, tensor.device)

    def reset(self, mask: Any = None) -> None:
        """Say that the envs of ``mask``, or all, were reset. An episode that ends in ``step`` needs no such call."""
        ended = np.ones(self.num_envs, bool) if mask is None else to_host(mask)
        if ended.shape != (self.num_envs,) or ended.dtype != bool:
            raise ValueError(f"mask must hold {self.num_envs} truth values, but is {mask!r}.")
        self._collect()
        self._end_episodes(ended)
        if not self.frozen:
            self.context.success.end_episodes(ended)

    def freeze(self) -> None:
        """Stop learning. The bonus is still paid, from what has been learned."""
        self.frozen = True

    def unfreeze(self) -> None:
        """Learn again."""
        self.frozen = False

    @property
    def eta(self) -> float | Schedule:
        """A number, or a function of the transitions seen. A new one takes effect at the next step."""
        return self._eta

    @eta.setter
    def eta(self, eta: float | Schedule) -> None:
        self._eta = checked_eta(eta)

    @property
    def transitions_seen(self) -> int:
        """Those that it has learned from, over all envs."""
        return self.context.transitions_seen

    def figures(self) -> dict[str, float]:
        """What the callback logs. ``eta`` is the weight in force, after any scaling and fading."""
        own = {"eta": self._present_eta() * self.bonus.weight, "success_rate": self.context.success.recent}
        return self.context.model.optimiser.figures() | self.bonus.figures() | own

    def save_state(self, path: str | os.PathLike[str]) -> None:
        """Write all that has been learned, the generator and the memory to exactly this path."""
        write_atomically(path, self._write)

    def load_state(self, path: str | os.PathLike[str]) -> None:
        """Go on from a saved state, with the present options. A file that is damaged or differs changes nothing."""
        with Path(path).expanduser().open("rb") as file:
            self.read(file, str(path))

    # What follows is for adapters.

    def pay(self, step: Step) -> np.ndarray:
        """``step``, for one that has been encoded and checked. The next call may overwrite the result."""
        if not self._device_known:
            self.follow_device(None)
        batch, eta, learning = step.transitions, self._eta, not self.frozen
        successes = read_successes(self._success_option, batch.infos, step.endings) if learning else None
        paid = values = self._payment.values(batch, eta if type(eta) is float else self._present_eta(), learning)
        if (count := len(values)) < self.num_envs:
            paid = np.zeros(self.num_envs, np.float32)
            paid[batch.env_indices] = values
        for hook in self._step_hooks[learning] if count else ():
            hook(batch)
        if step.any_done:
            self._end_episodes(step.outcomes["done"])
        if learning:
            context = self.context
            context.success.add(step.outcomes, successes)
            if self._uses_memory:
                self._keep(batch.rows)
            context.transitions_seen += count
            if context.transitions_seen >= self._next_fit:
                self._fit()
        return paid

    def follow_seed(self, seed: int | None) -> None:
        """Take the env's seed, unless there is one of our own or something has been learned."""
        if seed is not None and self.settings.seed is None and not (self.transitions_seen or self._loaded):
            self._start_afresh(_generator(seed), self.context.device)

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

    def to_bytes(self, max_row_bytes: int) -> bytes:
        """The state's file, with only as many transitions as fit in ``max_row_bytes``."""
        self._write(file := io.BytesIO(), max_row_bytes)
        return file.getvalue()

    def read(self, file: IO[bytes], source: str) -> None:
        """``load_state`` from an open file."""
        self._collect()
        before, bonus_before = dict(vars(self)), deepcopy(self.bonus.state_dict())
        cap = memory_cap(self.settings, self.num_envs) + _TABLE_BYTES + _EPISODE_BYTES * self.num_envs

        def fresh() -> state_file.State:
            self._start_afresh(_generator(0), self.context.device)
            return self._state()

        try:
            with state_file.reading(file, source, self._identity(), cap, fresh) as state:
                self._restore(state)
        except BaseException:
            if self.context is not before["context"]:
                vars(self).update(before)
                self._set_up_bonus(bonus_before)
            raise

    def _start_afresh(self, rng: np.random.Generator, device: torch.device) -> None:
        settings, encoder, count, lag = self.settings, self.encoder, self.num_envs, self.bonus.lag
        model, success = DynamicsModel(encoder.layout, settings, device, lag), SuccessRate(settings, count)
        env = encoder.observation_space, encoder.action_space, count, encoder.layout
        self.context = Context(*env, settings, device, rng, model, success)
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
        self._payment = Payment(self.bonus.terms())

    def _encode(self, obs: Any, actions: Any, next_obs: Any, tensor: torch.Tensor | None) -> Transitions:
        """As tensors if they are on a GPU and the bonus takes them, and otherwise as arrays."""
        if not self._device_known:
            self.follow_device(tensor.device if tensor is not None and tensor.is_cuda else None)
        stays = tensor is not None and tensor.device.type in device_steps.RESIDENT_ON and self.bonus.takes_tensors
        obs, actions, next_obs = map_arrays(partial(beside, other=tensor if stays else None), (obs, actions, next_obs))
        return self.encoder.encode(obs, actions, next_obs, self.bonus.uses_raw_obs)

    def _present_eta(self) -> float:
        eta = self._eta
        return non_negative(eta(self.transitions_seen), "What the function eta returns") if callable(eta) else eta

    def _end_episodes(self, ended: Array) -> None:
        for reset in self._resets:
            reset(ended)

    def _pay_on_device(self, batch: Transitions, valid: Array) -> torch.Tensor:
        successes = read_successes(self._success_option, batch.infos, (batch.rewards, batch.terminated, batch.dones))
        paid = self._payment.values(batch, self._present_eta(), not self.frozen)
        for hook in self._step_hooks[not self.frozen]:
            hook(batch)
        self._end_episodes(batch.dones)
        if not self.frozen:
            self._on_device.add(batch, valid, successes)
            self.context.transitions_seen += len(batch)
            if self.transitions_seen >= self._next_fit:
                self._fit()
        return paid if valid is None else paid.where(valid, 0)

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

    def _fit(self) -> None:
        self._collect()
        context, history, bonus = self.context, self.history, self.bonus
        self._next_fit = self.transitions_seen + history.budget.train_freq
        context.success.update()
        history.store_waiting()
        if self.transitions_seen >= self.settings.learning_starts and (len(history.recent) or not bonus.uses_memory):
            with own_mode(context.device):
                bonus.refresh()  # it may need the model again, or no longer
                if bonus.uses_model:
                    context.model.fit(history, context.rng)
                bonus.fit(history)
            self.fits, self._payment = self.fits + 1, Payment(bonus.terms())

    def _identity(self) -> state_file.Identity:
        return {
            "observation space or obs_keys": self.encoder.obs.description,
            "action space": self.encoder.action.description,
            "bonus": self.bonus.describe(),
            "lag": self.bonus.lag,
            **{name: getattr(self.settings, name) for name in ("net_arch", "networks", "target", "fit", "scaling")},
            "width of a transition": self.encoder.layout.width,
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
        self._payment = Payment(self.bonus.terms())
