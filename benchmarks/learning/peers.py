"""RLeXplore's bonuses (``rllte-core`` 1.0.1) for an on-policy SB3 agent, at their best.

Its own recipe for SB3 adds the bonus to the finished advantages, so that no step is credited for a later bonus. Here
it is paid as reward, and the advantages are computed again. It also gets true successors, and classes as one-hot rows.
"""

from unittest import mock

import numpy as np
import torch
from gymnasium import spaces
from rllte.common.prototype import BaseReward
from rllte.xplore import reward
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.preprocessing import get_flattened_obs_dim, preprocess_obs


def make_peer(method, envs, **options):
    """The peer's bonus of that name, with what it needs in order to run on any env."""
    # It would take random steps outside the budget to set its units. It sets them from every rollout too, and the
    # first of those is random.
    with mock.patch.object(BaseReward, "init_normalization"):
        bonus = getattr(reward, method)(envs, **options)
    bonus.mrs = 5.0  # NGU's constructor forgets it
    # An inverse loss fails on actions of several values until it is averaged per row.
    for part in getattr(bonus, "rewards", [bonus]):
        for name in vars(part).keys() & {"im_loss", "loss"}:
            loss = getattr(part, name)
            setattr(part, name, lambda guess, action, loss=loss: loss(guess, action).view(len(action), -1).mean(1))
    return bonus


class RLeXplore(BaseCallback):
    def __init__(self, method, beta):
        super().__init__()
        self.method, self.beta = method, beta
        self.ends, self.successors = [], []

    def _init_callback(self):
        space = self.model.observation_space
        if not isinstance(space, spaces.Box):
            space = spaces.Box(0, 1, (get_flattened_obs_dim(space),))
        envs = mock.Mock(observation_space=space, action_space=self.model.action_space)
        envs.unwrapped.num_envs = self.model.n_envs
        self.bonus, self.shape = make_peer(self.method, envs, beta=self.beta), space.shape

    def _on_step(self):
        pairs = zip(self.locals["infos"], self.locals["new_obs"], strict=True)
        self.successors.append([info.get("terminal_observation", obs) for info, obs in pairs])
        self.ends.append(self.locals["dones"])
        return True

    def _rows(self, observations):
        steps = torch.as_tensor(np.array(observations))
        rows = preprocess_obs(steps.flatten(0, 1), self.model.observation_space, normalize_images=False)
        return rows.view(*steps.shape[:2], *self.shape)

    def _on_rollout_end(self):
        buffer, space, ends = self.model.rollout_buffer, self.model.action_space, torch.as_tensor(np.array(self.ends))
        actions = buffer.actions.clip(space.low, space.high) if isinstance(space, spaces.Box) else buffer.actions
        samples = {
            "observations": self._rows(buffer.observations),
            "actions": torch.as_tensor(actions).float(),
            "rewards": torch.as_tensor(buffer.rewards),
            "terminateds": ends,
            "truncateds": ends,
            "next_observations": self._rows(self.successors),
        }
        for step in zip(*samples.values(), strict=True):
            self.bonus.watch(*step)
        buffer.rewards += self.bonus.compute(samples).numpy()
        buffer.compute_returns_and_advantage(self.locals["values"], self.locals["dones"])
        self.ends, self.successors = [], []
