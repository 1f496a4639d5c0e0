"""Does the bonus slow the car down? Once it arrives reliably, one agent keeps the bonus and its twin loses it."""

import numpy as np
from sb3_contrib import TRPO
from stable_baselines3.common.vec_env import VecNormalize
from surprise_envs.sb3 import NativeVecEnv

from surprise_wrappers import VecIntrinsicRewardWrapper
from zoo_configs.table import entry_for

CAR, FURTHER, LIMIT = "surprise/SparseMountainCar-v0", 75_000, 300_000


def episode_length(seed, keep_bonus):
    settings = entry_for("trpo", CAR)
    envs = NativeVecEnv(CAR, settings.pop("n_envs"))
    normalised = VecNormalize(VecIntrinsicRewardWrapper(envs), **settings.pop("normalize"))
    del settings["n_timesteps"]
    agent = TRPO(env=normalised, seed=seed, device="cpu", stats_window_size=20, **settings).learn(1)
    while np.mean([episode["r"] for episode in agent.ep_info_buffer]) < 0.9 and agent.num_timesteps < LIMIT:
        agent.learn(1, reset_num_timesteps=False)
    if not keep_bonus:
        normalised.venv = envs
    agent.learn(FURTHER, reset_num_timesteps=False)
    return np.mean([episode["l"] for episode in agent.ep_info_buffer])


if __name__ == "__main__":
    print("seed,with_bonus,without")
    for seed in range(5):
        print(seed, *(episode_length(seed, keep_bonus) for keep_bonus in (True, False)), sep=",", flush=True)
