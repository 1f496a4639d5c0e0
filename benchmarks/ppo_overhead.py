"""What the default wrapper adds to stock PPO's wall time, on an env that costs almost nothing.

Two agents, one with the wrapper, take turns of one rollout and its update. Set OMP_NUM_THREADS=1
for one thread; otherwise torch and NumPy use their defaults.
"""

import argparse
import time

import torch
from playback import SingleEnv
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

from surprise_wrappers import IntrinsicRewardWrapper, VecIntrinsicRewardWrapper


def seconds_per_transition(size, num_envs, bonus, transitions):
    if num_envs == 1:
        envs = SingleEnv(size), IntrinsicRewardWrapper(SingleEnv(size), bonus=bonus)
    else:
        plain, inner = (make_vec_env(lambda: SingleEnv(size), num_envs) for _ in range(2))
        envs = plain, VecIntrinsicRewardWrapper(inner, bonus=bonus)
    # A shorter rollout at 64 envs leaves the work per transition as it is, and lets the turns alternate.
    n_steps = 2048 if num_envs == 1 else 64
    agents = [PPO("MlpPolicy", env, n_steps=n_steps, seed=0, device="cpu").learn(5000) for env in envs]
    turn, seconds = n_steps * num_envs, [0.0, 0.0]
    for round_ in range(rounds := transitions // turn):
        for index in (round_ % 2, 1 - round_ % 2):
            start = time.perf_counter()
            agents[index].learn(turn, reset_num_timesteps=False)
            seconds[index] += time.perf_counter() - start
    return [total / rounds / turn for total in seconds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[4, 128])
    parser.add_argument("--envs", nargs="+", type=int, default=[1, 64])
    parser.add_argument("--bonus", default="auto")
    parser.add_argument("--transitions", type=int, default=40_960)
    args = parser.parse_args()
    print("| Threads | Observation | Envs | PPO, µs a transition | Added |\n|---|---|---|---|---|")
    for size in args.sizes:
        for num_envs in args.envs:
            plain, wrapped = seconds_per_transition(size, num_envs, args.bonus, args.transitions)
            cells = (
                torch.get_num_threads(),
                size,
                num_envs,
                f"{plain * 1e6:.0f}",
                f"{wrapped / plain - 1:.1%}",
            )
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
