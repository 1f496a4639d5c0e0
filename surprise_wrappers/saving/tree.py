"""A nested state, as JSON that refers to named arrays. Nothing is pickled."""

import math
import re
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from surprise_wrappers.support.archive import Arrays, require_finite
from surprise_wrappers.support.arrays import to_host
from surprise_wrappers.support.state import require

_CONTAINERS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}


def flatten(value: Any, path: str, arrays: Arrays) -> Any:
    """The JSON for ``value``, whose arrays go into ``arrays``. What JSON lacks is a dict with the key ``$``."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, np.ndarray | torch.Tensor) and not (array := to_host(value)).dtype.hasobject:
        name = re.sub(r"[^\w.]", "_", path)
        arrays[name := f"{name}.{len(arrays)}" if name in arrays else name] = array
        kind, finite = type(value) is np.ndarray, bool(array.dtype.kind not in "fc" or np.isfinite(array).all())
        described = {"shape": array.shape, "dtype": array.dtype.str, "finite": finite}
        return {"$": "array" if kind else "tensor", "name": name, **described}
    if isinstance(value, float) and not math.isfinite(value):
        return {"$": "float", "value": str(value)}
    if isinstance(value, bytes):
        return {"$": "bytes", "value": value.hex()}
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, Mapping) and all(isinstance(key, str) and key != "$" for key in value):
        return {key: flatten(part, f"{path}.{key}", arrays) for key, part in value.items()}
    if isinstance(value, Mapping):
        return {"$": "dict", "items": flatten([list(item) for item in value.items()], path, arrays)}
    if isinstance(value, list | deque | tuple | set | frozenset):
        items = [flatten(part, f"{path}.{index}", arrays) for index, part in enumerate(value)]
        return next(
            ({"$": name, "items": items} for name, kind in _CONTAINERS.items() if isinstance(value, kind)), items
        )
    raise TypeError(f"Cannot save {path}, which is a {type(value).__name__}. Give it a state_dict and load_state_dict.")


def rebuild(node: Any, arrays: Arrays) -> Any:
    """What ``flatten`` was given. Each array must still have its shape and dtype, and be finite if it was."""
    if isinstance(node, list):
        return [rebuild(part, arrays) for part in node]
    if not isinstance(node, dict):
        require(not isinstance(node, float) or math.isfinite(node), "a number is not finite")
        return node
    match node.get("$"):
        case None:
            return {key: rebuild(part, arrays) for key, part in node.items()}
        case "array" | "tensor" as kind:
            array = arrays[name := node["name"]]
            found, saved = (list(array.shape), array.dtype.str), (node["shape"], node["dtype"])
            require(found == saved, f"{name} has the shape and dtype {found}, but was saved with {saved}")
            require_finite({name: array} if node["finite"] else {})
            return array if kind == "array" else torch.tensor(array)
        case "float":
            return float(node["value"])
        case "bytes":
            return bytes.fromhex(node["value"])
        case kind:
            return {**_CONTAINERS, "dict": dict}[kind](rebuild(node["items"], arrays))
