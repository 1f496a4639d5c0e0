"""What the default bonus, its callback and IntrinsicReplayBuffer together add to an off-policy agent's time.

Two agents take turns, with a weight too small to change the run and no fade. The clock is CPU time on one thread.
"""

import argparse
import time

import numpy as np
import torch
from stable_baselines3 import DQN, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from surprise_wrappers import IntrinsicReplayBuffer, IntrinsicRewardCallback
from zoo_configs.table import entry_for, with_intrinsic_buffer

# The algorithm, its env, and the transitions of a turn.
AGENTS = {"dqn": (DQN, "Acrobot-v1", 400), "sac": (SAC, "Pendulum-v1", 20)}
WARM_UP = 10_040  # past the second fit, from which the default pays


def make_agent(name, settings, bonus):
    algorithm, env_id, _ = AGENTS[name]
    entry = entry_for(name, "default") if settings == "zoo_configs" else {}
    entry = with_intrinsic_buffer(entry) | {"replay_buffer_class": IntrinsicReplayBuffer} if bonus else entry
    envs = make_vec_env(env_id, entry.get("n_envs", 1))
    envs = VecNormalize(envs, **entry["normalize"]) if "normalize" in entry else envs
    zoo_keys = "policy", "n_timesteps", "n_envs", "normalize", "vec_env_wrapper"
    arguments = {key: value for key, value in entry.items() if key not in zoo_keys} | {"learning_starts": WARM_UP}
    return algorithm("MlpPolicy", envs, seed=0, device="cpu", **arguments)


def seconds_per_transition(name, settings, rounds):
    callbacks, turn = (None, IntrinsicRewardCallback(eta=1e-12, without="fade")), AGENTS[name][2]
    agents = [make_agent(name, settings, bool(each)).learn(WARM_UP + turn, each) for each in callbacks]
    seconds = np.zeros((2, rounds))
    for round_ in range(rounds):
        for index in (round_ % 2, 1 - round_ % 2):
            torch.manual_seed(round_)
            np.random.seed(round_)
            start = time.process_time()
            agents[index].learn(turn, callbacks[index], reset_num_timesteps=False)
            seconds[index, round_] = time.process_time() - start
    return seconds / turn


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", nargs="+", choices=AGENTS, default=list(AGENTS))
    parser.add_argument("--rounds", type=int, default=60)
    args = parser.parse_args()
    torch.set_num_threads(1)
    print("| Agent | Settings | Alone, µs a transition | Added, ± standard error |\n|---|---|---|---|")
    for name in args.agents:
        for settings in ("SB3's", "zoo_configs"):
            plain, ours = seconds_per_transition(name, settings, args.rounds)
            added = (ours - plain) / plain.mean()
            figure = f"{added.mean():.1%} ± {added.std(ddof=1) / len(added) ** 0.5:.1%}"
            print(f"| {name.upper()} | {settings} | {plain.mean() * 1e6:.0f} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
