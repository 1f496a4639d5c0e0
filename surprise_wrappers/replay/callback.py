"""Applies importance weights to an unmodified agent's loss, and reads its TD errors.

SB3's ``train`` takes no weights and reports no errors, but both pass through the Q-values of the batch. Scaling
the gradient that reaches a transition's Q-value is the same as scaling its term of the loss.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from sb3_contrib import QRDQN, TQC
from stable_baselines3 import DQN, SAC, TD3
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor

from surprise_wrappers.internals import training_progress
from surprise_wrappers.replay.indexed import IndexedReplayBuffer

Report = Callable[[Tensor], None]  # takes a batch's TD errors


def _on_forward(network: torch.nn.Module, expected: Any, action: Callable[[Any, Any], None]) -> None:
    """Hand ``action`` the inputs and output of the network's next pass, if that pass is on this very input."""

    def hook(network: torch.nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        handle.remove()
        if any(each is expected for each in inputs):
            action(inputs, output)

    handle = network.register_forward_hook(hook)


def _td_errors(agent: Any, batch: Any, values: Tensor, next_values: Tensor) -> Tensor:
    discounts = agent.gamma if batch.discounts is None else batch.discounts
    return batch.rewards + (1 - batch.dones) * discounts * next_values - values


def _follow_q_values(agent: DQN | QRDQN, batch: Any, weights: Tensor, report: Report, network: str) -> None:
    """The Huber loss's gradient is clipped, so the error comes from the two networks' outputs, or their means."""
    next_values: list[Tensor] = []

    def means(output: Tensor) -> Tensor:
        return output.detach().mean(1) if output.ndim == 3 else output.detach()

    def weigh(output: Tensor) -> None:
        output.register_hook((weights[:, None] if output.ndim == 3 else weights).mul)
        taken = means(output).gather(1, batch.actions.long())
        report(_td_errors(agent, batch, taken, means(next_values[0]).amax(1, True)))

    _on_forward(getattr(agent, f"{network}_target"), batch.next_observations, lambda _, out: next_values.append(out))
    _on_forward(getattr(agent, network), batch.observations, lambda _, output: weigh(output))


def _follow_tqc(agent: TQC, batch: Any, weights: Tensor, report: Report) -> None:
    """The error is from each critic's mean quantile to the mean of the truncated target."""
    critic, next_values = agent.critic, []
    kept = critic.quantiles_total - agent.top_quantiles_to_drop_per_net * critic.n_critics
    # It is read now, because the agent steps it before it works out the target with the old one.
    temperature = agent.ent_coef_tensor if agent.log_ent_coef is None else agent.log_ent_coef.detach().exp()

    def note_target(inputs: tuple[Tensor, Tensor], quantiles: Tensor) -> None:
        actor: Any = agent.actor.action_dist
        log_chance = actor.log_prob(inputs[1], *[] if agent.use_sde else [actor.gaussian_actions])
        lowest = quantiles.flatten(1).topk(kept, largest=False, sorted=False).values
        next_values.append(lowest.mean(1, True) - temperature * log_chance[:, None])

    def weigh(_: Any, quantiles: Tensor) -> None:
        quantiles.register_hook(weights[:, None].mul)
        report(_td_errors(agent, batch, quantiles.detach().mean(2), next_values[0]).abs().mean(1, True))

    _on_forward(agent.critic_target, batch.next_observations, note_target)
    _on_forward(critic, batch.actions, weigh)


def _follow_critics(agent: SAC | TD3, batch: Any, weights: Tensor, report: Report, slope: float) -> None:
    """A critic's gradient is ``slope`` times its TD error, over the batch size. The priority is the critics' mean."""
    gradients: list[Tensor] = []

    def weigh(gradient: Tensor) -> Tensor:
        gradients.append(gradient)
        if len(gradients) == agent.critic.n_critics:
            report(torch.stack(gradients).abs().mean(0) * (len(gradient) / slope))
        return gradient * weights

    def watch(_: Any, values: tuple[Tensor, ...]) -> None:
        for value in values:
            value.register_hook(weigh)

    _on_forward(agent.critic, batch.actions, watch)


# By the training method, because a subclass with one of its own may have another loss.
_FOLLOWERS: dict[Any, Callable[..., None]] = {
    DQN.train: partial(_follow_q_values, network="q_net"),
    QRDQN.train: partial(_follow_q_values, network="quantile_net"),
    TQC.train: _follow_tqc,
    SAC.train: partial(_follow_critics, slope=1),
    TD3.train: partial(_follow_critics, slope=2),
}


class PrioritizedReplayCallback(BaseCallback):
    """Gives one of our replay buffers the agent's TD errors, and the agent its importance weights.

    ```pycon
    >>> from surprise_wrappers import PrioritizedReplayBuffer as buffer
    >>> agent = DQN("MlpPolicy", "CartPole-v1", replay_buffer_class=buffer, replay_buffer_kwargs={"variant": "rank"})
    >>> agent = agent.learn(200, callback=PrioritizedReplayCallback())
    >>> agent.replay_buffer.sampler.errors.shape
    (200,)

    ```
    """

    def _on_training_start(self) -> None:
        agent: Any = self.model
        if type(agent).train not in _FOLLOWERS:
            raise ValueError(
                f"Prioritized replay cannot weigh the loss of {type(agent).__name__}. "
                "It supports DQN, QR-DQN, SAC, TQC, TD3 and DDPG, and subclasses that keep their train method."
            )
        if not isinstance(agent.replay_buffer, IndexedReplayBuffer):
            raise ValueError(
                f"The agent has a {type(agent.replay_buffer).__name__}, which knows no priorities. Build it with "
                "replay_buffer_class=PrioritizedReplayBuffer, and load only buffers that such an agent saved."
            )
        self._buffer = agent.replay_buffer
        self._buffer.follow_agent(agent)
        self._buffer.prioritize()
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
