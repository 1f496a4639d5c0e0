"""Any supported space -> flat arrays: real-valued columns first, then class indices."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import getitem, setitem
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from surprise_wrappers.encoding import images
from surprise_wrappers.support.arrays import Array, beside, join, to_host
from surprise_wrappers.support.parsing import suggestion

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
    bounds: Any = None  # (2, width): the least and the most that each column may hold

    @property
    def width(self) -> int:
        if self.image is not None:
            return self.image.width
        return math.prod(self.shape) if self.entries is None else len(self.entries)

    def writer(self, out: np.ndarray, exact: bool) -> Writer:
        """A function that fills ``out``, of shape (n, width), from a value of the whole space."""
        if self.entries is None and self.start is None and self.image is None:
            write = partial(setitem, out.reshape(len(out), *self.shape), ...)
        else:
            write = partial(self._convert, out)
        if exact:
            write = partial(_write_exactly, write, (len(out), *self.shape))
        return (lambda value: write(reduce(getitem, self.path, value))) if self.path else write

    def _convert(self, out: np.ndarray, value: Any) -> None:
        out[...] = self._columns(np.asarray(value).reshape(len(out), -1))

    def _columns(self, flat: Array) -> Array:
        if self.entries is not None:
            flat = flat[:, beside(self.entries, flat)]
        if self.start is not None:
            flat = flat - beside(self.start, flat)
        return flat if self.image is None else self.image(flat)

    def encode(self, value: Any) -> Array:
        """(n, width) from a value of the whole space, with a first axis of n or with none."""
        batch = reduce(getitem, self.path, value)
        batch = batch if isinstance(batch, torch.Tensor) else np.asarray(batch)
        given, size = tuple(batch.shape), math.prod(self.shape)
        if given != self.shape and given[1:] != self.shape and not (size == 1 and given[1:] in ((), (1,))):
            raise ValueError(f"{_name(self.path) or 'it'} has the shape {given}, but one row's is {self.shape}")
        return self._columns(batch.reshape(-1, size))


def _write_exactly(write: Writer, shape: tuple[int, ...], value: Any) -> None:
    if (value := to_host(value)).shape != shape:
        raise ValueError(f"the shape is {value.shape}, not {shape}")
    write(value)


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


def _part(field: str, path: Path, space: spaces.Space, entries: Any, encoder: str) -> _Part:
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
    elif entries is None and (axis := images.picture_axes(space, encoder == images.BYTES_ONLY)) is not None:
        part.image = images.ImageEncoder(space, axis, encoder)
    if part.classes is not None:
        part.bounds = np.array([np.zeros(part.width), part.classes - 1])
    elif part.image is None and isinstance(space, spaces.Box):
        part.bounds = np.array([space.low.ravel()[chosen], space.high.ravel()[chosen]], float)
    else:
        part.bounds = np.repeat([[-np.inf], [np.inf]], part.width, 1)
    return part


def _needs_float64(part: _Part, space: Any) -> bool:
    """Wide types are kept, so that a large offset does not round a small change away."""
    if part.classes is not None or part.image is not None or np.can_cast(space.dtype, np.float32):
        return False
    return space.dtype.kind == "f" or np.abs(part.bounds).max(initial=0) > 2**23


class Encoder:
    """Flattens values of one space into rows of ``width`` columns. It has no state."""

    def __init__(
        self, field: str, space: spaces.Space, keys: Sequence[str] | None = None, encoder: str = "fixed"
    ) -> None:
        """``encoder`` names the features of images."""
        leaves = list(_select(space, keys))
        parts = [_part(field, *leaf, encoder) for leaf in leaves]
        self._parts = sorted((part for part in parts if part.width), key=lambda part: part.classes is not None)
        if not self._parts:
            raise ValueError(f"The {field} space {space} is empty, so there is nothing to model.")
        self.width = sum(part.width for part in self._parts)
        self.classes = tuple(int(n) for part in self._parts if part.classes is not None for n in part.classes)
        is_image = [part.image is not None for part in self._parts for _ in range(part.width)]
        self.image_entries = tuple(np.flatnonzero(is_image).tolist())
        self.low, self.high = np.hstack([part.bounds for part in self._parts])
        wide = (_needs_float64(part, leaf) for part, (_, leaf, _) in zip(parts, leaves, strict=True))
        self.dtype = np.dtype(np.float64 if any(wide) else np.float32)
        self.description = [
            [
                _name(path),
                list(leaf.shape or ()),
                *(None if a is None else a.tolist() for a in (entries, part.classes, part.start)),
            ]
            for part, (path, leaf, entries) in zip(parts, leaves, strict=True)
        ]

    def writer(self, out: np.ndarray, exact: bool = False) -> Writer:
        """A function that fills ``out`` from a batch of ``len(out)`` values, or one row from a single value.

        If it is ``exact``, it takes such a batch alone, and takes tensors too.
        """
        edges = np.cumsum([part.width for part in self._parts])[:-1]
        writers = [part.writer(view, exact) for part, view in zip(self._parts, np.split(out, edges, 1), strict=True)]

        def write(value: Any) -> None:
            for write_part in writers:
                write_part(value)

        return writers[0] if len(writers) == 1 else write

    def encode(self, value: Any, dtype: np.dtype) -> Array:
        """(n, width) from a batch of any size. Tensors stay on their device."""
        parts = [part.encode(value) for part in self._parts]
        if isinstance(parts[0], torch.Tensor):
            parts = [part.to(getattr(torch, dtype.name)) for part in parts]
        else:
            parts = [part.astype(dtype, copy=False) for part in parts]
        return parts[0] if len(parts) == 1 else join(parts)

    def entry_name(self, column: int) -> str:
        """What the user calls a column."""
        for part in self._parts:
            if column < part.width:
                break
            column -= part.width
        entry = column if part.entries is None else part.entries[column]
        return f"entry {entry}" + (f" of {_name(part.path)!r}" if part.path else "")


def batched(space: spaces.Space, value: Any) -> Any:
    """A copy of one or many values of a space, as arrays with a first axis. A part that is no array is None."""
    if isinstance(space, spaces.Dict):
        return {key: batched(part, value.get(key)) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(batched(*pair) for pair in zip(space, value, strict=True))
    if space.shape is None or value is None:
        return None
    return (value if isinstance(value, torch.Tensor) else np.array(value, space.dtype)).reshape(-1, *space.shape)
