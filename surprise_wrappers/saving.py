"""The saved form of a wrapper's state. See docs/saving.md."""

import json
from typing import IO, Any

import numpy as np

from surprise_wrappers.archive import Format
from surprise_wrappers.curiosity import FITS, Curiosity
from surprise_wrappers.dynamics.model import DynamicsModel
from surprise_wrappers.dynamics.units import Moments
from surprise_wrappers.scaling import Scale
from surprise_wrappers.torch_mode import own_mode

FORMAT = Format("surprise-wrappers state", 2, "save_state")

_MODEL_FIELDS = ("weights", "centre", "scale")

Identity = dict[str, Any]  # what must be equal for a state to mean the same in another wrapper


def write(file: IO[bytes], core: Curiosity, identity: Identity, max_row_bytes: int | None = None) -> None:
    """Write everything, or with ``max_row_bytes`` an even sample of the transitions that fits in it."""
    width, dtype = core.layout.width, core.architecture.dtype
    waiting = core.waiting.rows
    ages = np.arange(len(core.memory))
    if max_row_bytes is not None:
        waiting = waiting[max(0, len(waiting) - max_row_bytes // 2 // (width * dtype.itemsize)) :]
        room = (max_row_bytes - waiting.nbytes) // (4 * width + core.memory.extra_row_bytes)
        ages = np.linspace(0, len(ages) - 1, min(len(ages), room)).round().astype(int)
    header = {
        "identity": identity,
        "rng": core.rng.bit_generator.state,
        "scale": core.scale,
        "transitions_seen": core.transitions_seen,
        "fits": core.fits,
        "loss": core.loss,
    }
    arrays: dict[str, Any] = {"waiting": waiting, **core.memory.arrays(ages)}
    if core.moments is not None:
        arrays |= {f"moments_{name}": value for name, value in vars(core.moments).items()}
    if core.fit is not None and core.model is not None:
        arrays |= {"fit_state": core.fit.state.cpu().numpy(), "fit_steps": core.fit.steps.cpu().numpy()}
        arrays |= {f"model_{name}": getattr(core.model, name) for name in _MODEL_FIELDS}
    if own := core.standalone or core.auto:
        arrays |= own.arrays()
    FORMAT.write(file, header, arrays)


def read(data: bytes, source: str, like: Curiosity, identity: Identity) -> Curiosity:
    """A new core with the settings of ``like`` and the saved state."""
    header, arrays = FORMAT.read(data, source)
    if header["version"] == 1:
        header["identity"] |= {"networks": "shared", "target": "change", "fit": "adam", "scaling": "standard"}
        arrays = {name.replace("adam_", "fit_"): array for name, array in arrays.items()}
    for name, ours in json.loads(json.dumps(identity)).items():
        if (theirs := header["identity"][name]) != ours:
            raise ValueError(
                f"{source} was saved with a different {name}: {theirs!s:.200} there, {ours!s:.200} here. "
                "Build the wrapper with the env and options that saved it."
            )
    core = Curiosity(like.settings, like.layout, like.architecture.dtype, like.num_envs)
    if (held := len(arrays.get("memory", ()))) > core.memory.capacity:
        raise ValueError(
            f"{source} holds {held:,} transitions, but this wrapper has room for {core.memory.capacity:,}. "
            "Raise buffer_size or max_memory."
        )
    try:
        with own_mode(core.architecture.device):
            _restore(core, header, arrays)
    except LookupError as error:
        raise ValueError(f"{source} is damaged: it lacks {error}.") from error
    return core


def _restore(core: Curiosity, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    core.fits, core.loss = header["fits"], header["loss"]
    core.transitions_stored = header["transitions_seen"] - len(arrays["waiting"])
    core.rng.bit_generator.state = header["rng"]
    core.scale = header["scale"] and Scale(*header["scale"])
    core.waiting.add(arrays["waiting"])
    core.memory.restore(arrays)
    if own := core.standalone or core.auto:
        own.restore(arrays)
    if core.fits or "moments_origin" in arrays:
        core.moments = Moments(*(arrays[f"moments_{name}"] for name in Moments.__dataclass_fields__))
    if core.fits:
        core.fit = FITS[core.settings.fit](core.architecture, arrays["fit_state"], arrays["fit_steps"].item())
        weights, centre, scale = (arrays[f"model_{name}"] for name in _MODEL_FIELDS)
        core.model = DynamicsModel(core.architecture, list(weights), centre, scale)
        core.prepare_scoring()
