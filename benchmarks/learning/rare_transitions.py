"""Does prioritized replay teach the model its rare transitions?

Both models learn from the same random actions, and are then tested on new ones. The rare transitions are the 1% whose
state and change lie furthest from their tenth-nearest neighbour, which neither model has a say in.
"""

import gymnasium as gym
import numpy as np
from scipy.spatial import KDTree

from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.vector import IntrinsicRewardWrapper

TASKS = "SparseMountainCar", "SparseCartpoleSwingup", "SparseHalfCheetah"
ENVS, TRAINING, TEST, SEEDS = 50, 200_000, 25_000, 5


def played(task, seed, transitions, **options):
    envs = IntrinsicRewardWrapper(gym.make_vec(f"surprise/{task}-v0", ENVS), device="cpu", **options)
    envs.reset(seed=seed * ENVS)
    for actions in np.random.default_rng(seed).normal(size=(transitions // ENVS, *envs.action_space.shape)):
        envs.step(actions)
    return envs.intrinsic_reward


def main():
    print("| Task | Distance, rare | Distance, all | Surprisal, rare | Surprisal, all |")
    print("|---" * 5 + "|")
    for task in TASKS:
        unfitted = played(task, SEEDS, TEST, bonus="surprisal", train_freq=2 * TEST)
        test = Transitions(unfitted.history.layout, unfitted.history.waiting.rows)
        points = np.hstack([test.obs, test.next_obs - test.obs])
        points /= points.std(0) + 1e-12
        gaps = KDTree(points).query(points, [11])[0][:, 0]
        rare, medians = gaps > np.quantile(gaps, 0.99), []
        for replay in ("uniform", "prioritized"):
            rewards = [played(task, seed, TRAINING, bonus="surprisal", replay=replay) for seed in range(SEEDS)]
            models = [reward.context.model for reward in rewards]
            measures = [(*model.prediction_errors(test), *model.surprisals(test)) for model in models]
            means = [[part.mean() for values in each for part in (values[rare], values)] for each in measures]
            medians.append(np.median(means, 0))
        print(f"| {task} | {' | '.join(f'{a:.3g} / {b:.3g}' for a, b in zip(*medians, strict=True))} |", flush=True)


if __name__ == "__main__":
    main()
