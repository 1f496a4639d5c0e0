"""Discrete Gymnasium spaces as table keys, lists of actions and JSON."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from surprise_wrappers.skills.repertoire import Key


def _bounds(space: spaces.Space) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return space.start, space.start + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape, int), np.ones(space.shape, int)
    if isinstance(space, spaces.Box) and space.dtype is not None and space.dtype.kind in "iub":
        return space.low.astype(int), space.high.astype(int)
    raise ValueError(
        f"Skills are learned in tables, so they need discrete spaces, but the env has {space}. "
        "gymnasium.wrappers.DiscretizeObservation and DiscretizeAction can bin a Box."
    )


def describe(space: spaces.Space) -> Any:
    """The same for all spaces that have the same members."""
    if isinstance(space, spaces.Dict):
        return {"dict": {key: describe(part) for key, part in space.items()}}
    if isinstance(space, spaces.Tuple):
        return {"tuple": [describe(part) for part in space]}
    return {"bounds": [bound.tolist() for bound in _bounds(space)]}


def rebuild(description: Any) -> spaces.Space:
    ((kind, parts),) = description.items()
    if kind == "dict":
        return spaces.Dict({key: rebuild(part) for key, part in parts.items()})
    if kind == "tuple":
        return spaces.Tuple(map(rebuild, parts))
    low, high = np.array(parts)
    return spaces.MultiDiscrete(high - low + 1, start=low) if low.ndim else spaces.Discrete(high - low + 1, start=low)


def sizes(space: spaces.Space) -> Iterator[float]:
    """How many values each entry can take."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for part in space.values() if isinstance(space, spaces.Dict) else space:
            yield from sizes(part)
    else:
        low, high = _bounds(space)
        yield from np.ravel(high + 1.0 - low).tolist()


def members(space: spaces.Space) -> list[Any]:
    if isinstance(space, spaces.Dict):
        return [dict(zip(space, parts, strict=True)) for parts in itertools.product(*map(members, space.values()))]
    if isinstance(space, spaces.Tuple):
        return list(itertools.product(*map(members, space)))
    low, high = _bounds(space)
    if isinstance(space, spaces.Discrete):
        return list(range(low, high + 1))
    return [(low + np.reshape(steps, low.shape)).astype(space.dtype) for steps in np.ndindex(*np.ravel(high - low + 1))]


def key_of(obs: Any) -> Key:
    if isinstance(obs, np.ndarray):
        return tuple(obs.ravel().tolist())
    if isinstance(obs, int | np.generic):
        return (int(obs),)
    parts = [obs[name] for name in sorted(obs)] if isinstance(obs, Mapping) else obs
    return tuple(itertools.chain.from_iterable(map(key_of, parts)))
