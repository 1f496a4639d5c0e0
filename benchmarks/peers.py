"""Learning beside RLeXplore's own RND and ICM, under TRPO with our zoo settings. Run it with ``make results-peers``."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from rllte.xplore import reward
from stable_baselines3.common.callbacks import BaseCallback

from surprise_wrappers.experiments import compare

# About twice the steps that the default needs to reach the target.
TASKS = {"surprise/SparseCartpoleSwingup-v0": 1_000_000, "surprise/SparseHalfCheetah-v0": 600_000}
WEIGHTS = 0.01, 0.1, 1.0  # the last is its default
OUT = Path("runs/results/peers")


class RLeXplore(BaseCallback):
    """Its recipe for SB3: the bonus is computed after each rollout, and added to the advantages and returns.

    The recipe also calls ``watch`` on every step, which does nothing for these two.
    """

    def __init__(self, method, beta):
        super().__init__()
        self.method, self.beta = method, beta

    def _init_callback(self):
        # RND takes 25,600 random steps here to set its units. They are not counted.
        self.bonus = getattr(reward, self.method)(self.training_env, beta=self.beta)
        self.model._last_obs = self.training_env.reset()
        if self.method == "ICM":  # its inverse loss fails on actions of several values until it is averaged per row
            loss = self.bonus.im_loss
            self.bonus.im_loss = lambda predicted, actual: loss(predicted, actual).mean(1)

    def _on_step(self):
        return True

    def _on_rollout_end(self):
        buffer = self.model.rollout_buffer
        columns = {
            "observations": buffer.observations,
            "actions": buffer.actions,
            "rewards": buffer.rewards,
            "terminateds": buffer.episode_starts,
            "truncateds": buffer.episode_starts,
            "next_observations": np.concatenate([buffer.observations[1:], self.locals["new_obs"][None]]),
        }
        bonus = self.bonus.compute({name: torch.as_tensor(each).float() for name, each in columns.items()}).numpy()
        buffer.advantages += bonus
        buffer.returns += bonus


def train(task, method, beta, **options):
    callback = [{"peers.RLeXplore": {"method": method, "beta": beta}}]
    out = OUT / f"{task.split('/')[1]}-{method}-{beta}-{options['steps'] if 'first_seed' in options else 'full'}"
    compare(task, "trpo", ["none"], hyperparams={"callback": callback}, out=out, **options)
    return pd.read_csv(out / "runs.csv").assign(arm=f"RLeXplore {method} beta={beta}")


def main():
    tables = []
    for task, steps in TASKS.items():
        for method in ("RND", "ICM"):
            trials = {beta: train(task, method, beta, steps=300_000, first_seed=100, seeds=2) for beta in WEIGHTS}
            # By return, then by the earliest reward, and failing both its default.
            scores = {
                beta: (runs["final_return"].mean(), -runs["first_reward_step"].min(), beta)
                for beta, runs in trials.items()
            }
            tables += [*trials.values(), train(task, method, max(scores, key=scores.get), steps=steps, seeds=5)]
    pd.concat(tables).to_csv("docs/results/peers.csv", index=False)


if __name__ == "__main__":
    main()
