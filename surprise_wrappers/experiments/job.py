"""One training run: what defines it, and what it leaves behind."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from gymnasium.envs.registration import EnvSpec

from surprise_wrappers.options import SuccessTest

RESULT, VISITS = "result.json", "visits.npz"
NO_BONUS = "none"

Files = dict[str, bytes]  # a run's folder, by relative path


@dataclass(frozen=True, eq=False)
class Job:
    spec: EnvSpec
    module: str | None  # the one that registers the env, if the user named it
    algo: str
    arm: str  # the bonus, and the options that differ between arms
    seed: int
    steps: int
    device: str
    hyperparams: dict[str, Any]  # a zoo entry, with the bonus in its callbacks
    name: str  # ends in a digest of everything that can change the result
    success: str | SuccessTest | None = None  # the option of that name, by which every arm is judged

    def __str__(self) -> str:
        return f"{self.spec.id} {self.algo} {self.arm}, seed {self.seed}"


Watcher = Callable[[Job, int], None]  # is told the step that a running job has reached


class Runner(Protocol):
    def run(self, jobs: Sequence[Job], rehearse: bool, watch: Watcher) -> Iterator[tuple[Job, Files | BaseException]]:
        """Yield each job as it ends, with its files or what stopped it."""

    def close(self) -> None:
        """Stop whatever is still running."""


class RunStore:
    """Finished runs, one folder each. A folder appears whole or not at all."""

    def __init__(self, out: Path) -> None:
        self.root = out / "runs"

    def has(self, job: Job) -> bool:
        return (self.root / job.name / RESULT).exists()

    def result(self, job: Job) -> dict[str, Any]:
        return json.loads((self.root / job.name / RESULT).read_text())

    def visits(self, job: Job) -> dict[str, np.ndarray]:
        with np.load(self.root / job.name / VISITS) as file:
            return dict(file)

    def put(self, job: Job, files: Files) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=self.root)) / "run"
        for name, data in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
        if not self.has(job):  # another command may have finished it first
            shutil.rmtree(self.root / job.name, ignore_errors=True)
            draft.rename(self.root / job.name)
        shutil.rmtree(draft.parent)
