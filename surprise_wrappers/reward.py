"""The bonus with no env. It knows no particular bonus, and every wrapper is an adapter over it."""

from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

import numpy as np
import torch
from gymnasium import spaces

from surprise_wrappers.bonuses.payment import Payment
from surprise_wrappers.bonuses.registry import first_eta, make_bonus
from surprise_wrappers.encoding import device_steps
from surprise_wrappers.encoding.pairs import Pairs
from surprise_wrappers.encoding.rows import RowEncoder
from surprise_wrappers.encoding.transitions import Step, Transitions, map_arrays
from surprise_wrappers.options import Options, Schedule, Settings, checked_eta, takes_options
from surprise_wrappers.saving.bonus_state import BonusState
from surprise_wrappers.success.signal import read_successes
from surprise_wrappers.support.arrays import Array, beside, to_device, to_host
from surprise_wrappers.support.parsing import non_negative
from surprise_wrappers.support.torch_mode import own_mode


@takes_options
class IntrinsicReward(BonusState):
    """An exploration bonus for any training loop or data set. The spaces are those of one env.

    NumPy arrays in give an array out, and torch tensors give a tensor on their device.

    ```pycon
    >>> reward = IntrinsicReward(spaces.Box(-9, 9, (2,)), spaces.Discrete(3), num_envs=4, train_freq=40)
    >>> for obs, next_obs in np.random.default_rng(0).normal(size=(20, 2, 4, 2)):
    ...     bonus = reward.step(obs, [0, 1, 2, 0], next_obs, np.zeros(4), [False] * 4, [False] * 4)
    >>> bonus.shape, reward.transitions_seen
    ((4,), 80)

    ```
    """

    def __init__(
        self, observation_space: spaces.Space, action_space: spaces.Space, num_envs: int = 1, **options: Unpack[Options]
    ) -> None:
        if isinstance(num_envs, bool) or not isinstance(num_envs, int | np.integer) or num_envs < 1:
            raise ValueError(f"num_envs must be a whole number from 1 up, but is {num_envs!r}.")
        settings = Settings.parse(options)
        bonus = make_bonus(settings)
        encoder = RowEncoder(observation_space, action_space, settings.obs_keys, settings.encoder)
        if settings.changed("encoder") and not encoder.layout.image_entries:
            raise ValueError("encoder has no effect, since the bonus sees no image in this observation. Remove it.")
        super().__init__(settings, encoder, int(num_envs), bonus)
        self._eta, self._success_option = first_eta(settings, bonus), settings.success
        self.frozen = False
        self._pairs: Pairs | None = None
        # Is told each step's transitions, and all envs' task rewards and bonuses, before anything is learned from it.
        self.on_paid: Callable[[Transitions, np.ndarray, np.ndarray], None] | None = None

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
        if not self._stays(tensor) and not self.bonus.uses_raw_obs and (valid is None or self._all_valid(valid)):
            if self._pairs is None or self._pairs.encoder is not self.encoder:
                self._pairs = Pairs(self.encoder, self.num_envs)
            if step := self._pairs.step((obs, actions, next_obs), (rewards, terminated, truncated), infos):
                return self._pay_on_host(step, tensor)
        batch = self._encode(obs, actions, next_obs, tensor)
        if len(batch) != self.num_envs:
            raise ValueError(f"step takes one row for each of num_envs={self.num_envs}, but obs has {len(batch)}.")
        valid = self.encoder.describe_step(batch, rewards, terminated, truncated, valid)
        batch.infos = infos
        if not isinstance(batch.rows, np.ndarray):
            with own_mode(batch.rows.device):
                return self._pay_on_device(batch, valid)
        return self._pay_on_host(self.encoder.checked_step(batch, valid), tensor)

    def score(self, obs: Any, actions: Any, next_obs: Any) -> Array:
        """The bonus for any number of transitions, each as if it were an episode's first step. Nothing changes."""
        tensor = device_steps.first_tensor(obs)
        batch = self._encode(obs, actions, next_obs, tensor)
        if isinstance(batch.rows, np.ndarray):
            self.encoder.check("Row {}", batch)
        with own_mode(self.context.device if isinstance(batch.rows, np.ndarray) else batch.rows.device):
            paid = self.payment.values(batch, self.present_eta())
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

    def figures(self) -> dict[str, float]:
        """What the callback logs. ``eta`` is the weight in force, after any scaling and fading."""
        own = {"eta": self.present_eta() * self.bonus.weight, "success_rate": self.context.success.recent}
        if len(sources := self.bonus.sources()) > 1 and self._shares:
            own |= {name: self._shares.get(source, 0.0) for name, source in sources.items()}
        return self.context.model.optimiser.figures() | self.bonus.figures() | own

    def pay(self, step: Step) -> np.ndarray:
        """``step``, for an adapter that has encoded and checked it. The next call may overwrite the result."""
        if not self._device_known:
            self.follow_device(None)
        batch, eta, learning = step.transitions, self._eta, not self.frozen
        successes = read_successes(self._success_option, batch.infos, step.endings) if learning else None
        paid = values = self.payment.values(batch, eta if type(eta) is float else self.present_eta(), learning)
        if (count := len(values)) < self.num_envs:
            paid = np.zeros(self.num_envs, np.float32)
            paid[batch.env_indices] = values
        if self.on_paid is not None:
            self.on_paid(batch, step.endings[0], paid)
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

    def _all_valid(self, valid: Any) -> bool:
        return (valid := to_host(valid)).size == self.num_envs == np.count_nonzero(valid)

    def _stays(self, tensor: torch.Tensor | None) -> bool:
        """Tensors are scored as they are if they are on a GPU and the bonus takes them, and otherwise as arrays."""
        if not self._device_known:
            self.follow_device(tensor.device if tensor is not None and tensor.is_cuda else None)
        return tensor is not None and tensor.device.type in device_steps.RESIDENT_ON and self.bonus.takes_tensors

    def _encode(self, obs: Any, actions: Any, next_obs: Any, tensor: torch.Tensor | None) -> Transitions:
        place = partial(beside, other=tensor if self._stays(tensor) else None)
        obs, actions, next_obs = map_arrays(place, (obs, actions, next_obs))
        return self.encoder.encode(obs, actions, next_obs, self.bonus.uses_raw_obs)

    def present_eta(self) -> float:
        eta = self._eta
        return non_negative(eta(self.transitions_seen), "What the function eta returns") if callable(eta) else eta

    def _end_episodes(self, ended: Array) -> None:
        for reset in self._resets:
            reset(ended)

    def _pay_on_host(self, step: Step, tensor: torch.Tensor | None) -> Array:
        self._collect()
        paid = self.pay(step).copy()
        return paid if tensor is None else to_device(torch.from_numpy(paid), tensor.device)

    def _pay_on_device(self, batch: Transitions, valid: Array) -> torch.Tensor:
        batch.valid = valid
        successes = read_successes(self._success_option, batch.infos, (batch.rewards, batch.terminated, batch.dones))
        paid = self.payment.values(batch, self.present_eta(), not self.frozen)
        for hook in self._step_hooks[not self.frozen]:
            hook(batch)
        self._end_episodes(batch.dones)
        if not self.frozen:
            self._on_device.add(batch, valid, successes)
            self.context.transitions_seen += len(batch)
            if self.transitions_seen >= self._next_fit:
                self._fit()
        return paid if valid is None else paid.where(valid, 0)

    def _fit(self) -> None:
        self._collect()
        context, history, bonus = self.context, self.history, self.bonus
        self._next_fit = self.transitions_seen + history.budget.train_freq
        context.success.update()
        self._shares = self.payment.shares()
        history.store_waiting()
        if self.transitions_seen >= self.settings.learning_starts and (len(history.recent) or not bonus.uses_memory):
            with own_mode(context.device):
                bonus.refresh()  # it may need the model again, or no longer
                if bonus.uses_model:
                    context.model.fit(history, context.rng)
                bonus.fit(history)
            self.fits, self.payment = self.fits + 1, Payment(bonus.terms())
