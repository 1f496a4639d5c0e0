"""What the paper's two bonuses make of NoisyTV's screen as the model converges, under random actions.

A row is a tenth of the run. Each cell is the raw bonus on the screen, less that in the corridor, in nats.
"""

import gymnasium as gym
import numpy as np
import pandas as pd

from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.vector import IntrinsicRewardWrapper

ENVS, FITS, SEEDS = 50, 100, 5


def gaps(seed):
    envs = gym.make_vec("surprise/NoisyTV-v0", ENVS, vector_kwargs={"autoreset_mode": "SameStep"})
    envs = IntrinsicRewardWrapper(envs, bonus="learning_progress", device="cpu")
    envs.reset(seed=seed * ENVS)
    core, rng = envs.intrinsic_reward, np.random.default_rng(seed)
    history = core.history
    for step in range(FITS * history.budget.train_freq // ENVS):
        envs.step(rng.integers(3, size=ENVS))
        if core.fits and len(history.waiting.rows) == history.budget.train_freq - ENVS:  # not yet fitted on
            batch = Transitions(history.layout, history.waiting.rows)
            screen, (now, before) = batch.next_obs[:, 0] == 0, core.context.model.surprisals(batch, [0, 1])
            surprisal, progress = (each[screen].mean() - each[~screen].mean() for each in (now, before - now))
            yield seed, (step * ENVS // 50_000 + 1) * 50_000, surprisal, progress, (before - now).std()


if __name__ == "__main__":
    columns = ["seed", "steps", "surprisal", "learning_progress", "learning_progress_deviation"]
    table = pd.DataFrame([row for seed in range(SEEDS) for row in gaps(seed)], columns=columns)
    table = table.groupby(["seed", "steps"]).mean()
    table.to_csv("benchmarks/results/screen.csv", float_format="%.4g")
    print(table.groupby("steps").median())
