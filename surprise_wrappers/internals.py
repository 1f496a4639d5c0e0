"""Every use of what another library does not promise to keep. tests/test_internals.py has a test for each."""

import inspect
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
import torch

# Numba then counts no references to arrays, which suits code that makes none.
NO_REFERENCE_COUNTS = {"_nrt": False}


def bind(function: Any, *fixed: Any, later: tuple[Any, ...]) -> Callable[..., Any]:
    """Fix a compiled function's first arguments, and spare each call Numba's search for their types.

    Nothing checks the arguments that remain: they must have the types, dtypes and dimensions of those in ``later``.
    """
    kinds = (
        numba.typeof(each).copy(layout="A") if isinstance(each, np.ndarray) else numba.typeof(each) for each in later
    )
    return partial(function.compile((*map(numba.typeof, fixed), *kinds)), *fixed)


def adam_step(
    weights: torch.Tensor,
    gradient: torch.Tensor,
    first_moment: torch.Tensor,
    second_moment: torch.Tensor,
    steps: torch.Tensor,
    learning_rate: float,
) -> None:
    """The kernel behind ``torch.optim.Adam(fused=True)``, whose Python takes longer than a small network's step."""
    steps += 1
    torch._fused_adam_(
        [weights], [gradient], [first_moment], [second_moment], [], [steps],
        lr=learning_rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0.0, amsgrad=False, maximize=False,
    )  # fmt: skip


def gradients(values: torch.Tensor, leaves: list[torch.Tensor], shares: torch.Tensor) -> list[torch.Tensor]:
    """Of ``values @ shares``, and 0 for a leaf that it does not use: ``torch.autograd.grad`` without its checks."""
    engine = torch.autograd.Variable._execution_engine
    found = engine.run_backward((values,), (shares,), False, False, tuple(leaves), True, accumulate_grad=False)
    return [torch.zeros_like(leaf) if each is None else each for leaf, each in zip(leaves, found, strict=True)]


def last_observation(agent: Any) -> Any:
    """What an SB3 agent will act on next."""
    return agent._last_obs


def training_progress(agent: Any) -> float:
    """From 0 to 1, over an SB3 agent's call of ``learn``."""
    return 1 - agent._current_progress_remaining


def pending_seed(venv: Any) -> int | None:
    """The seed that a VecEnv will give its first env at the next reset, if it keeps one as SB3's own do."""
    return getattr(venv, "_seeds", [None])[0]


def inner_layers(env: Any) -> Iterator[Any]:
    """An env and the wrappers inside it, on into the first env of a DummyVecEnv."""
    while env is not None:
        yield env
        members = getattr(env, "__dict__", {})  # wrappers pass attributes on, so getattr would skip layers
        env = members["envs"][0] if "buf_obs" in members else members.get("venv", members.get("env"))


def outer_layers(depth: int) -> tuple[list[Any], bool]:
    """The wrappers and the agent whose reset or step is calling, ``depth`` frames up, and whether a VecEnv is one.

    No library tells a wrapper what is outside it. But each wrapper calls the method of the same name in the next.
    """
    frame: Any = sys._getframe(depth + 1)
    layers, under_sb3 = [], False
    while frame is not None:
        code = frame.f_code
        under_sb3 |= frame.f_globals.get("__name__", "").startswith("stable_baselines3.common.vec_env.")
        passes_on = code.co_name in ("reset", "step", "step_wait")
        if (passes_on or code.co_name == "_setup_learn") and "self" in code.co_varnames:
            layers.append(frame.f_locals.get("self"))
        frame = frame.f_back if passes_on else None
    return layers, under_sb3


def built_by_the_zoo(depth: int) -> bool:
    """Whether the caller ``depth`` frames up is the RL Zoo, applying a config's wrappers."""
    return sys._getframe(depth + 1).f_globals.get("__name__") == "rl_zoo3.utils"


def restart_monitor(monitor: Any) -> bool:
    """If an SB3 Monitor's episode is over, begin the next without resetting its env, and say so."""
    if over := monitor.needs_reset and monitor.total_steps > 0:
        monitor.rewards, monitor.needs_reset = [], False
    return over


class PicklableVecWrapper:
    """SB3's ``VecEnvWrapper`` caches members that cannot be pickled, and recurses without end when unpickled."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "class_attributes"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, class_attributes=dict(inspect.getmembers(type(self))))
