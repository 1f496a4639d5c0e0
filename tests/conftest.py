import gc
import os

import pytest
from forked import warm_pool

# Set before the libraries load, and inherited by the commands that tests start.
os.environ.setdefault("MUJOCO_GL", "egl")
os.environ.update(SDL_VIDEODRIVER="dummy", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
gc.set_threshold(200_000)  # the libraries' millions of objects make each collection slow


def pytest_collection_modifyitems(items):
    """The modules that run commands are slow. With them first, no worker is left alone with a long test at the end."""
    items.sort(key=lambda item: not hasattr(getattr(item, "module", None), "python_m"))


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def warm_workers(monkeypatch):
    """The tests that interrupt a comparison, or run one from a script, start real ones."""
    monkeypatch.setattr("loky.ProcessPoolExecutor", warm_pool)


def pytest_runtest_setup(item):
    import torch

    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
