"""Applies importance weights to an unmodified agent's loss, and reads its TD errors.

SB3's ``train`` takes no weights and reports no errors, but both pass through the Q-values of the batch. Scaling
the gradient that reaches a transition's Q-value is the same as scaling its term of the loss.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN, SAC, TD3
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor

from surprise_wrappers.internals import training_progress
from surprise_wrappers.replay.buffer import PrioritizedReplayBuffer

Report = Callable[[Tensor], None]  # takes a batch's TD errors


def _on_forward(network: torch.nn.Module, last_input: Any, action: Callable[[Any], None]) -> None:
    """Hand ``action`` the output of the network's next pass, if that pass is on this very input."""

    def hook(network: torch.nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        handle.remove()
        if inputs and inputs[-1] is last_input:
            action(output)

    handle = network.register_forward_hook(hook)


def _follow_dqn(agent: DQN, batch: Any, weights: Tensor, report: Report) -> None:
    """The Huber loss's gradient is clipped, so the error comes from the two networks' outputs."""
    next_values: list[Tensor] = []

    def weigh(values: Tensor) -> None:
        values.register_hook(weights.mul)
        targets = torch.addcmul(batch.rewards, 1 - batch.dones, next_values[0].amax(1, True), value=agent.gamma)
        report(targets - values.detach().gather(1, batch.actions.long()))

    _on_forward(agent.q_net_target, batch.next_observations, next_values.append)
    _on_forward(agent.q_net, batch.observations, weigh)


def _follow_critics(agent: SAC | TD3, batch: Any, weights: Tensor, report: Report, slope: float) -> None:
    """A critic's gradient is ``slope`` times its TD error, over the batch size. The priority is the critics' mean."""
    gradients: list[Tensor] = []

    def weigh(gradient: Tensor) -> Tensor:
        gradients.append(gradient)
        if len(gradients) == agent.critic.n_critics:
            report(torch.stack(gradients).abs().mean(0) * (len(gradient) / slope))
        return gradient * weights

    def watch(values: tuple[Tensor, ...]) -> None:
        for value in values:
            value.register_hook(weigh)

    _on_forward(agent.critic, batch.actions, watch)


# By the training method, because a subclass with one of its own may have another loss.
_FOLLOWERS: dict[Any, Callable[..., None]] = {
    DQN.train: _follow_dqn,
    SAC.train: partial(_follow_critics, slope=1),
    TD3.train: partial(_follow_critics, slope=2),
}


class PrioritizedReplayCallback(BaseCallback):
    """Gives a ``PrioritizedReplayBuffer`` the agent's TD errors, and the agent its importance weights.

    >>> buffer = PrioritizedReplayBuffer
    >>> agent = DQN("MlpPolicy", "CartPole-v1", replay_buffer_class=buffer, replay_buffer_kwargs={"variant": "rank"})
    >>> agent = agent.learn(200, callback=PrioritizedReplayCallback())
    >>> agent.replay_buffer.sampler.errors.shape
    (200,)
    """

    def _on_training_start(self) -> None:
        agent: Any = self.model
        if type(agent).train not in _FOLLOWERS:
            raise ValueError(
                f"Prioritized replay cannot weigh the loss of {type(agent).__name__}. "
                "It supports DQN, SAC, TD3 and DDPG, and subclasses that keep their train method."
            )
        if not isinstance(agent.replay_buffer, PrioritizedReplayBuffer):
            raise ValueError(
                f"The agent has a {type(agent.replay_buffer).__name__}, which knows no priorities. Build it with "
                "replay_buffer_class=PrioritizedReplayBuffer, and load only buffers that such an agent saved."
            )
        if agent.n_steps > 1:
            raise ValueError(f"PrioritizedReplayBuffer gives one-step returns. Remove n_steps={agent.n_steps}.")
        self._buffer = agent.replay_buffer
        self._buffer.source = self._next_batch

    def _next_batch(self, batch_size: int, env: VecNormalize | None) -> Any:
        buffer, agent = self._buffer, self.model
        # The global generator is the one that the agent seeds, and that SB3's own buffers use.
        indices, weights = buffer.sampler.draw(np.random.random(batch_size), training_progress(self.model))
        batch = buffer.transitions(indices, env)

        def report(errors: Tensor) -> None:
            buffer.sampler.update(indices, errors.cpu().numpy()[:, 0])

        if agent.policy.training:  # otherwise another callback is only looking at a batch
            follow = _FOLLOWERS[type(agent).train]  # type: ignore[attr-defined]
            follow(agent, batch, torch.from_numpy(weights[:, None]).to(buffer.device), report)
        return batch

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        self.logger.record("replay/beta", self._buffer.sampler.beta(training_progress(self.model)))

    def _on_training_end(self) -> None:
        self._buffer.source = None
