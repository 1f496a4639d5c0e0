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
import torch
from rl_zoo3.exp_manager import ExperimentManager
from stable_baselines3.common.utils import set_random_seed
from surprise_envs import native_ids
from surprise_envs.sb3 import NativeVecEnv

from surprise_wrappers.experiments.history import History, Successes
from surprise_wrappers.experiments.job import RESULT, VISITS, Files, Job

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
        agent = experiment[0]
        history = History(job.steps, Successes(agent.n_envs, job.success), report)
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
    result = {
        "format": 2,
        "env": job.spec.id,
        "algo": job.algo,
        "seed": job.seed,
        "steps": job.steps,
        **history.result(),
        "seconds": round(time.monotonic() - start, 1),
        "versions": {"Python": platform.python_version(), **{name: version(name) for name in PACKAGES}},
    }
    return {**files, VISITS: history.trace.visits(), RESULT: json.dumps(result).encode()}
