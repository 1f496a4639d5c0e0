"""Jobs that pay and train other libraries' bonuses on the recorded steps, and return how many transitions that was."""

import numpy as np
import torch
from playback import ACTIONS, EPISODE, TRANSITIONS, GymVectorEnv
from rsl_rl.extensions import RandomNetworkDistillation

from benchmarks.learning.peers import make_peer

PEER_IMAGES = 1024  # RLeXplore holds a whole rollout as floats
RSL_STEPS, RSL_EPOCHS, RSL_MINIBATCHES = 24, 5, 4  # the last two are the defaults of its PPO


def rlexplore(method, size, num_envs, device):
    envs = GymVectorEnv("44" if size == "dict" else size, num_envs)  # it takes a Dict only once that is flat
    reward = make_peer(method, envs, device=device)
    steps = max((PEER_IMAGES if size == "image" else TRANSITIONS) // num_envs, 2)
    frames = envs.frames[np.arange(steps + 1) % len(envs.frames)]
    ends = torch.as_tensor(envs.ends[np.arange(steps) % min(steps, EPISODE)]).float()
    ends[-1] = steps < EPISODE  # or else the same short rollout would never end most episodes
    rest = torch.rand(steps, num_envs, *ACTIONS.shape), *torch.zeros(2, steps, num_envs), ends
    names = "observations", "actions", "rewards", "terminateds", "truncateds", "next_observations"

    def rollout():
        obs = torch.as_tensor(frames, device=device).float()
        columns = obs[:-1], *(column.to(device) for column in rest), obs[1:]
        for step in zip(*columns, strict=True):
            reward.watch(*step)
        reward.compute(dict(zip(names, columns, strict=True)), sync=True).cpu()
        return steps * num_envs

    return rollout


def rsl_rl(size, num_envs, device, hidden):
    """What its PPO does for RND in one iteration, with no charge for storing or shuffling the rollout."""
    shape = {"num_outputs": 1, "predictor_hidden_dims": hidden, "target_hidden_dims": hidden}
    rnd = RandomNetworkDistillation(int(size), {"rnd_state": ["obs"]}, **shape, weight=1, device=device)
    frames = torch.as_tensor(GymVectorEnv(size, num_envs).frames[:RSL_STEPS], device=device)

    def iteration():
        with torch.inference_mode():
            for obs in frames:
                rnd.get_intrinsic_reward({"obs": obs})
        for obs in frames.flatten(0, 1).chunk(RSL_MINIBATCHES) * RSL_EPOCHS:
            rnd.optimizer.zero_grad()
            (loss := rnd.compute_loss({"obs": obs})).backward()
            rnd.optimizer.step()
            loss.item()
        return RSL_STEPS * num_envs

    return iteration
