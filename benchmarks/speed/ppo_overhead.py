"""What the wrapper adds to stock PPO's wall time.

Two agents, one with the wrapper, take turns of one rollout and its update. With eta=0 the wrapper
does all of its work, and both agents follow the same trajectories. Set OMP_NUM_THREADS=1 for one
thread; otherwise torch and NumPy use their defaults.
"""

import argparse
import time

import gymnasium as gym
import numpy as np
import torch
from playback import SingleEnv
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

from surprise_wrappers import IntrinsicRewardWrapper, VecIntrinsicRewardWrapper

ENVS = {
    "CartPole-v1": lambda: gym.make("CartPole-v1"),
    "Hopper-v5": lambda: gym.make("Hopper-v5"),
    "Pong-RAM": lambda: gym.make("ale_py:ALE/Pong-v5", obs_type="ram"),
    "playback-4": lambda: SingleEnv(4),
    "playback-128": lambda: SingleEnv(128),
}


def seconds_per_transition(make, num_envs, bonus, transitions):
    # A weight too small to change the run, and no fade, under which the default would rest.
    options = {"bonus": bonus, "eta": 1e-12, "without": ["fade"] * (bonus == "auto")}
    if num_envs == 1:
        envs = make(), IntrinsicRewardWrapper(make(), **options)
    else:
        plain, inner = (make_vec_env(make, num_envs) for _ in range(2))
        envs = plain, VecIntrinsicRewardWrapper(inner, **options)
    # Short rollouts leave the work per transition as it is, and let the turns cancel the machine's drift.
    turn = 512
    seconds = np.zeros((transitions // turn, 2))
    agents = [PPO("MlpPolicy", env, n_steps=turn // num_envs, seed=0, device="cpu").learn(5121) for env in envs]
    for round_ in range(len(seconds)):
        for index in (round_ % 2, 1 - round_ % 2):
            torch.manual_seed(round_)
            np.random.seed(round_)
            start = time.perf_counter()
            agents[index].learn(turn, reset_num_timesteps=False)
            seconds[round_, index] = time.perf_counter() - start
    return seconds.T / turn


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", nargs="+", choices=ENVS, default=list(ENVS))
    parser.add_argument("--envs", nargs="+", type=int, default=[1, 64])
    parser.add_argument("--bonus", default="auto")
    parser.add_argument("--transitions", type=int, default=40_960)
    args = parser.parse_args()
    print("| Threads | Env | Envs | PPO, µs a transition | Added, ± standard error |\n|---|---|---|---|---|")
    for name in args.env:
        for num_envs in args.envs:
            plain, wrapped = seconds_per_transition(ENVS[name], num_envs, args.bonus, args.transitions)
            added = (wrapped - plain) / plain.mean()
            figure = f"{added.mean():.1%} ± {added.std(ddof=1) / len(added) ** 0.5:.1%}"
            cells = torch.get_num_threads(), name, num_envs, f"{plain.mean() * 1e6:.0f}", figure
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
