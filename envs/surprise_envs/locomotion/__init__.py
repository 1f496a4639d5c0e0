"""Tasks on Gymnasium's MuJoCo models."""

from importlib.util import find_spec

from gymnasium.error import DependencyNotInstalled

if find_spec("mujoco") is None:
    raise DependencyNotInstalled(
        'This task needs the mujoco extra of surprise-wrappers. In the project\'s folder, run: pip install ".[mujoco]"'
    )
