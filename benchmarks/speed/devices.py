"""The default bonus on the CPU and on a GPU, in wall time: through the VecEnv wrapper, and on tensors."""

import argparse
import time

import numpy as np
import torch
from playback import ACTIONS, SB3VecEnv

from surprise_wrappers import IntrinsicReward, VecIntrinsicRewardWrapper

ROUNDS = 7


def timings(step, reward, wait=lambda: None):
    """Milliseconds for the step that holds the fit, and microseconds a transition."""
    steps, rounds = -(-reward.history.budget.train_freq // reward.num_envs), []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for _ in range(steps - 1):
            step()
        wait()
        before_fit = time.perf_counter()
        step()
        wait()
        rounds.append((time.perf_counter() - before_fit, time.perf_counter() - start))
    fit, whole = np.median(rounds[2:], 0)
    return fit * 1e3, whole / steps / reward.num_envs * 1e6


def wrapped(size, num_envs, device):
    envs = VecIntrinsicRewardWrapper(SB3VecEnv(size, num_envs), device=device, seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (num_envs, *ACTIONS.shape))
    envs.reset()
    return timings(lambda: envs.step(actions), envs.intrinsic_reward)


def on_tensors(size, num_envs, device):
    envs = SB3VecEnv(size, num_envs)
    reward = IntrinsicReward(envs.observation_space, ACTIONS, num_envs, device=device, seed=0)
    frames, ends = (torch.as_tensor(each, device=device) for each in (envs.frames, envs.ends))
    actions, zeros = torch.rand(num_envs, *ACTIONS.shape, device=device), torch.zeros(num_envs, device=device)

    def step():
        envs.t = t = envs.t + 1
        reward.step(frames[t % len(frames) - 1], actions, frames[t % len(frames)], zeros, zeros, ends[t % len(ends)])

    return timings(step, reward, torch.cuda.synchronize if device == "cuda" else lambda: None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", default=["cpu", "cuda"])
    devices = parser.parse_args().devices
    cases = [(wrapped, size, count) for size in ("4", "376", "image") for count in (8, 1024)]
    cases += [(on_tensors, size, count) for size, count in [("48", 4096), ("48", 40960), ("image", 1024)]]
    names = " / ".join(devices)
    print(f"| Way in | Observation | Envs | A fit, ms: {names} | A transition, µs: {names} |\n" + "|---" * 5 + "|")
    for way, size, count in cases:
        columns = zip(*(way(size, count, device) for device in devices), strict=True)
        cells = " | ".join(" / ".join(f"{value:.3g}" for value in column) for column in columns)
        print(f"| {'Wrapper' if way is wrapped else 'Tensors'} | {size} | {count} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
