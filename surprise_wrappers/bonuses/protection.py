"""Runs a user's bonus so that it can disturb neither the agent nor the stored transitions, and resumes exactly."""

from collections.abc import Callable
from typing import Any

from surprise_wrappers.bonuses.context import Context
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.support.torch_mode import own_mode, own_randomness

_METHODS = "setup", "score", "follow", "reset", "learn", "fit", "load_state_dict", "rescore"


def call_protected(context: Context, name: str, method: Callable[..., Any], *arguments: Any) -> Any:
    # The generator is read and not drawn from, so that scoring changes nothing.
    seed = (
        hash((context.rng.bit_generator.state["state"]["state"], context.transitions_seen, _METHODS.index(name)))
        % 2**63
    )
    copies = (each.copy() if isinstance(each, Transitions) else each for each in arguments)
    with own_mode(context.device, name in ("setup", "learn", "fit")), own_randomness(context.device, seed):
        return method(*copies)
