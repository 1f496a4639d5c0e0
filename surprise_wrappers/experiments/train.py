"""Trains one job with the zoo's ExperimentManager. This is what a worker runs."""

import argparse
import contextlib
import importlib
import io
import json
import platform
import tempfile
import time
from collections import OrderedDict
from collections.abc import Callable
from copy import deepcopy
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from rl_zoo3.exp_manager import ExperimentManager
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import set_random_seed
from surprise_envs import native_ids
from surprise_envs.sb3 import NativeVecEnv

from surprise_wrappers.experiments.job import RESULT, Files, Job

BINS = 50  # the parts of a run over which curves are averaged
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
# Without these, glibc hands each large tensor's memory back at once, and page faults take a quarter of TRPO's time.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**23), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
WORKER_ENV = ONE_THREAD | KEEP_MEMORY
PACKAGES = "surprise-wrappers", "stable-baselines3", "sb3-contrib", "rl_zoo3", "gymnasium", "torch", "numpy"


class _Manager(ExperimentManager):
    def __init__(self, job: Job, folder: str) -> None:
        packages = ["surprise_envs", *filter(None, [job.module])]
        # The zoo saves these beside the agent, where its enjoy and our video read them.
        args = argparse.Namespace(algo=job.algo, env=job.spec.id, seed=job.seed, gym_packages=packages, env_kwargs=None)
        super().__init__(
            args,
            job.algo,
            job.spec.id,
            folder,
            eval_freq=-1,
            seed=job.seed,
            log_interval=-2,
            verbose=0,
            device=job.device,
        )
        self._entry = job.hyperparams
        if job.spec.id in native_ids() and not self._entry.keys() & {"env_wrapper", "env_kwargs", "monitor_kwargs"}:
            self.vec_env_class = lambda makers: NativeVecEnv(job.spec.id, len(makers))  # type: ignore[assignment]

    def read_hyperparameters(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return deepcopy(self._entry), OrderedDict(sorted(self._entry.items()))


class _History(BaseCallback):
    """Keeps each episode's last step and task return, and the size of the bonus over time."""

    def __init__(self, steps: int, report: Callable[[int], None]) -> None:
        super().__init__()
        self._steps, self._report, self._reported = steps, report, 0.0
        self.episodes: list[tuple[int, float]] = []
        self.bonus_sums, self.bonus_counts = [0.0] * BINS, [0] * BINS

    def _on_step(self) -> bool:
        infos, step = self.locals["infos"], self.num_timesteps
        if step <= self._steps:  # the agent goes on to the end of its last rollout
            self.episodes += [(step, float(info["episode"]["r"])) for info in infos if "episode" in info]
            part = (step - 1) * BINS // self._steps
            self.bonus_sums[part] += sum([abs(info.get("intrinsic_reward", 0.0)) for info in infos])
            self.bonus_counts[part] += len(infos)
        if (now := time.monotonic()) > self._reported + 0.5:
            self._reported = now
            self._report(step)
        return True


def train(job: Job, rehearse: bool = False, report: Callable[[int], None] = lambda step: None) -> Files:
    """Return the run's folder. A rehearsal builds everything, so that mistakes show, and takes no step."""
    if job.module is not None:
        importlib.import_module(job.module)
    gym.registry[job.spec.id] = job.spec
    torch.set_num_threads(1)
    set_random_seed(job.seed)
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        manager = _Manager(job, folder)
        experiment = manager.setup_experiment()
        assert experiment is not None
        agent, history = experiment[0], _History(job.steps, report)
        manager.callbacks.append(history)
        if rehearse:
            manager.n_timesteps = 0
        manager.learn(agent)
        if rehearse:
            return {}
        if agent.num_timesteps < job.steps:  # the zoo swallows Ctrl-C
            raise RuntimeError(f"Training stopped at step {agent.num_timesteps:,} of {job.steps:,}.")
        manager.save_trained_model(agent)
        files = {
            path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
        }
    with np.errstate(invalid="ignore"):
        bonus = np.divide(history.bonus_sums, history.bonus_counts)
    result = {
        "format": 1,
        "env": job.spec.id,
        "algo": job.algo,
        "seed": job.seed,
        "steps": job.steps,
        "episodes": history.episodes,
        "bonus": [None if np.isnan(size) else size for size in bonus.tolist()],
        "seconds": round(time.monotonic() - start, 1),
        "versions": {"Python": platform.python_version(), **{name: version(name) for name in PACKAGES}},
    }
    return {**files, RESULT: json.dumps(result).encode()}
