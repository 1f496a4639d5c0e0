"""Runs jobs on this machine's cores."""

import os
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

import loky

from surprise_wrappers.experiments.job import Files, Job, Runner, Watcher
from surprise_wrappers.experiments.train import WORKER_ENV, train


def _work(job: Job, rehearse: bool, progress: Path, parent: int) -> Files:
    def report(step: int) -> None:
        if os.getppid() != parent:  # the command was killed, and nobody will collect this run
            os._exit(1)
        progress.write_text(str(step))

    return train(job, rehearse, report)


class LocalRunner(Runner):
    """Each worker is a pool of its own, so that a crash takes no other run with it."""

    def __init__(self, workers: int | None) -> None:
        if workers is not None and workers < 1:
            raise ValueError(f"workers must be at least 1, got {workers}.")
        self._size = workers or loky.cpu_count()
        self._idle: list[loky.ProcessPoolExecutor] = []
        self._busy: dict[Future[Files], tuple[Job, loky.ProcessPoolExecutor]] = {}

    def run(self, jobs: Sequence[Job], rehearse: bool, watch: Watcher) -> Iterator[tuple[Job, Files | BaseException]]:
        queue = list(reversed(jobs))
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, warnings.catch_warnings():
            # loky takes the memory that compiling uses for a leak. Its restart between two runs loses nothing.
            warnings.filterwarnings("ignore", "A worker was restarted")
            while queue or self._busy:
                while queue and len(self._busy) < self._size:
                    # A worker that is left idle by a killed command goes away by itself.
                    pool = self._idle.pop() if self._idle else loky.ProcessPoolExecutor(1, timeout=30, env=WORKER_ENV)
                    job = queue.pop()
                    self._busy[pool.submit(_work, job, rehearse, Path(folder, job.name), os.getpid())] = job, pool
                for future in wait(self._busy, timeout=0.25, return_when=FIRST_COMPLETED).done:
                    job, pool = self._busy.pop(future)
                    if (error := future.exception()) is None:
                        self._idle.append(pool)
                    else:
                        pool.shutdown(kill_workers=True)
                    yield job, error or future.result()
                for job, _ in self._busy.values():
                    if (path := Path(folder, job.name)).exists() and (step := path.read_text()):
                        watch(job, int(step))

    def close(self) -> None:
        for pool in [*self._idle, *(pool for _, pool in self._busy.values())]:
            pool.shutdown(kill_workers=True)
