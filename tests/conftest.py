import os

import pytest

# Set before the libraries load, and inherited by the commands that tests start.
os.environ.setdefault("MUJOCO_GL", "egl")
os.environ.update(SDL_VIDEODRIVER="dummy", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def pytest_runtest_setup(item):
    import torch

    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
