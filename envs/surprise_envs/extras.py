"""The error for a task whose extra is not installed."""

from importlib.util import find_spec

from gymnasium.error import DependencyNotInstalled


def require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise DependencyNotInstalled(
            f"This task needs the {extra} extra of surprise-wrappers. "
            f'In the project\'s folder, run: pip install ".[{extra}]"'
        )
