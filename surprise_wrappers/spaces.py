"""Any supported space -> flat arrays: real-valued columns first, then class indices."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import getitem
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from surprise_wrappers import images
from surprise_wrappers.config import suggestion

Path = tuple[Any, ...]
Writer = Callable[[Any], None]


@dataclass
class _Part:
    """One array inside a value of the space, and how it becomes columns."""

    path: Path
    shape: tuple[int, ...]
    entries: np.ndarray | None = None  # those that the model sees; None for all
    classes: np.ndarray | None = None  # per column; None for real values
    start: np.ndarray | None = None  # each column's first class; None where all are 0
    image: images.ImageEncoder | None = None

    @property
    def width(self) -> int:
        if self.image is not None:
            return images.FEATURES
        return math.prod(self.shape) if self.entries is None else len(self.entries)

    def writer(self, out: np.ndarray) -> Writer:
        """A function that fills ``out``, of shape (n, width), from a value of the whole space."""
        if self.entries is None and self.start is None and self.image is None:
            write = partial(out.reshape(len(out), *self.shape).__setitem__, ...)
        else:
            write = partial(self._convert, out)
        return (lambda value: write(reduce(getitem, self.path, value))) if self.path else write

    def _convert(self, out: np.ndarray, value: Any) -> None:
        flat = np.asarray(value).reshape(len(out), -1)
        if self.entries is not None:
            flat = flat[:, self.entries]
        if self.start is not None:
            flat = flat - self.start
        out[...] = flat if self.image is None else self.image(flat)


def _name(path: Path) -> str:
    return ".".join(map(str, path))


def _leaves(space: spaces.Space, path: Path = ()) -> Iterator[tuple[Path, spaces.Space]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, member in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _leaves(member, (*path, key))
    else:
        yield path, space


def _select(space: spaces.Space, keys: Sequence[str] | None) -> Iterator[tuple[Path, spaces.Space, Any]]:
    """The leaves that ``keys`` name, each with its chosen entries, or None for all of them."""
    unused = set(keys or ())
    for path, leaf in _leaves(space):
        prefix = f"{_name(path)}." if path else ""
        whole = {key for key in keys or () if prefix.startswith(f"{key}.")}
        size = math.prod(leaf.shape or (0,))
        entries = {
            key: int(index)
            for key in keys or ()
            if key.startswith(prefix) and (index := key.removeprefix(prefix)).isdigit() and int(index) < size
        }
        unused -= whole | entries.keys()
        if keys is None or whole:
            yield path, leaf, None
        elif entries:
            yield path, leaf, np.unique(list(entries.values()))
    for key in sorted(unused):
        names = [_name(path) or f"0 to {math.prod(leaf.shape or ()) - 1}" for path, leaf in _leaves(space)]
        raise ValueError(f"obs_keys names {key!r}, which the observation does not have. {suggestion(key, names)}")


def _part(field: str, path: Path, space: spaces.Space, entries: Any, device: torch.device) -> _Part:
    if not isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        remedy = "Leave it out with obs_keys=[...], or convert" if path and field == "observation" else "Convert"
        raise ValueError(
            f"The {field} space{f' at {_name(path)!r}' if path else ''} is a {type(space).__name__}, which "
            "is not supported. The supported spaces are Box, Discrete, MultiDiscrete, MultiBinary, and "
            f"Dict and Tuple of them. {remedy} it with a wrapper."
        )
    part = _Part(path, space.shape or (), entries)
    chosen = slice(None) if entries is None else entries
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        classes = space.n if isinstance(space, spaces.Discrete) else space.nvec
        part.classes = np.ravel(classes).astype(int)[chosen]
        part.start = np.ravel(space.start).astype(int)[chosen] if np.any(space.start) else None
    elif isinstance(space, spaces.MultiBinary) or space.dtype == bool:
        part.classes = np.full(part.width, 2)
    elif entries is None and (axis := images.picture_axes(space)) is not None:
        part.image = images.ImageEncoder(space.shape, axis, device)
    return part


class Encoder:
    """Flattens values of one space into rows of ``width`` columns. It has no state."""

    def __init__(
        self, field: str, space: spaces.Space, device: torch.device, keys: Sequence[str] | None = None
    ) -> None:
        leaves = list(_select(space, keys))
        parts = [_part(field, *leaf, device) for leaf in leaves]
        self._parts = sorted((part for part in parts if part.width), key=lambda part: part.classes is not None)
        if not self._parts:
            raise ValueError(f"The {field} space {space} is empty, so there is nothing to model.")
        self.width = sum(part.width for part in self._parts)
        self.classes = tuple(int(n) for part in self._parts if part.classes is not None for n in part.classes)
        # Wide types are kept, so that a large offset does not round a small change away.
        wide = (
            part.classes is None and not np.can_cast(leaf.dtype, np.float32)  # type: ignore[arg-type]
            for part, (_, leaf, _) in zip(parts, leaves, strict=True)
        )
        self.dtype = np.dtype(np.float64 if any(wide) else np.float32)
        self.description = [
            [
                _name(path),
                list(leaf.shape or ()),
                *(None if a is None else a.tolist() for a in (entries, part.classes, part.start)),
            ]
            for part, (path, leaf, entries) in zip(parts, leaves, strict=True)
        ]

    def writer(self, out: np.ndarray) -> Writer:
        """A function that fills ``out`` from a batch of ``len(out)`` values, or one row from a single value."""
        edges = np.cumsum([part.width for part in self._parts])[:-1]
        writers = [part.writer(view) for part, view in zip(self._parts, np.split(out, edges, 1), strict=True)]

        def write(value: Any) -> None:
            for write_part in writers:
                write_part(value)

        return writers[0] if len(writers) == 1 else write

    def entry_name(self, column: int) -> str:
        """What the user calls a column."""
        for part in self._parts:
            if column < part.width:
                break
            column -= part.width
        entry = column if part.entries is None else part.entries[column]
        return f"entry {entry}" + (f" of {_name(part.path)!r}" if part.path else "")
