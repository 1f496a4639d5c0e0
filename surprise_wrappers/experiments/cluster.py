"""Runs jobs on a Ray cluster. Jobs and results travel through Ray, so no file system is shared."""

import importlib
import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from surprise_wrappers.experiments.arms import bonus_modules
from surprise_wrappers.experiments.digest import sources
from surprise_wrappers.experiments.job import Files, Job, Runner, Watcher
from surprise_wrappers.experiments.train import WORKER_ENV, train

RETRIES = 3  # after a worker or a node dies; an exception in the run itself is not retried


def _local_code(jobs: Sequence[Job]) -> list[str]:
    """The modules and packages of envs and bonuses that live in the working folder, which the nodes cannot have."""
    makers = {getattr(job.spec.entry_point, "func", job.spec.entry_point) for job in jobs}
    names = {maker.partition(":")[0] if isinstance(maker, str) else maker.__module__ for maker in makers}
    names |= {module for job in jobs for module in [job.module, *bonus_modules(job.hyperparams)] if module}
    paths = set()
    for top in {each.split(".")[0] for name in names for each in sources(name)}:
        module = importlib.import_module(top)
        path = Path(next(iter(getattr(module, "__path__", [module.__file__])))).resolve()
        if path.parent == Path.cwd() and not path.is_relative_to(sys.prefix):
            paths.add(str(path))
    return sorted(paths)


class RayRunner(Runner):
    def __init__(self, address: str, gpus_per_run: float, jobs: Sequence[Job]) -> None:
        if find_spec("ray") is None:
            raise ValueError(
                'Running on a cluster needs the ray extra. In the project\'s folder, run: pip install ".[ray]"'
            )
        if address in ("", "local"):
            raise ValueError("Give the address of a running Ray cluster, or none to run on this machine.")
        if not gpus_per_run and any(job.device not in ("auto", "cpu") for job in jobs):
            raise ValueError("A run on the cluster gets a GPU only if it asks for one. Add --gpus-per-run.")
        import ray

        self._ray = ray
        code = _local_code(jobs)
        # Ray leaves a node's GPUs visible to a task that asked for none.
        variables = WORKER_ENV if gpus_per_run else WORKER_ENV | {"CUDA_VISIBLE_DEVICES": ""}
        ray.init(address, runtime_env={"env_vars": variables, "py_modules": code or None}, logging_level=logging.ERROR)
        self._gpus_per_run = gpus_per_run
        largest = max(node["Resources"].get("GPU", 0) for node in ray.nodes() if node["Alive"])
        if not 0 <= gpus_per_run <= largest:
            self.close()
            raise ValueError(f"Each run asks for {gpus_per_run} GPUs, but no node has more than {largest:g}.")
        self._train: Any = ray.remote(num_cpus=1, num_gpus=gpus_per_run, max_retries=RETRIES)(train)

    def run(self, jobs: Sequence[Job], rehearse: bool, watch: Watcher) -> Iterator[tuple[Job, Files | BaseException]]:
        sent = (job if self._gpus_per_run else replace(job, device="cpu") for job in jobs)
        pending = {self._train.remote(each, rehearse): job for each, job in zip(sent, jobs, strict=True)}
        while pending:
            (ready,), _ = self._ray.wait(list(pending))
            try:
                outcome = self._ray.get(ready)
            except self._ray.exceptions.RayError as error:
                outcome = error
            yield pending.pop(ready), outcome

    def close(self) -> None:
        self._ray.shutdown()
