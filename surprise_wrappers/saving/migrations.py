"""States of format versions 1 and 2, which had one flat list of arrays, in today's form."""

import math
from typing import Any

import numpy as np

from surprise_wrappers.success.rate import MANY_DEATHS
from surprise_wrappers.support.archive import Arrays, Header, require_finite
from surprise_wrappers.support.state import checked, require

_DEFAULT = "AdaptiveWeight(Sum(EarlyFade(ActionSurprisal), Handover(Frontier, Novelty)))"
_VERSION_1_MODEL = {"networks": "shared", "target": "change", "fit": "adam", "scaling": "standard"}
_SPACE = "observation space or obs_keys"


def identity(header: Header, arrays: Arrays) -> dict[str, Any]:
    old = _VERSION_1_MODEL | header["identity"]
    bonus = _DEFAULT if old["bonus"] == "Auto" else old["bonus"]
    return old | {"bonus": bonus, _SPACE: old[_SPACE][1], "width of a transition": arrays["waiting"].shape[1]}


def state(header: Header, arrays: Arrays, new: dict[str, Any]) -> dict[str, Any]:
    """Fill in ``new``, which is a fresh state."""
    require_finite(arrays)
    arrays = {name.replace("adam_", "fit_"): array for name, array in arrays.items()}
    bonus = header["identity"]["bonus"]
    new |= {name: header[name] for name in ("rng", "transitions_seen", "fits")} | {"since_fit": len(arrays["waiting"])}
    _history(header, arrays, new["history"])
    leaf = (
        {"own": {}} if bonus == "Auto" else new["bonus"]
    )  # the default's scale was that of a part that it has no more
    if header["scale"]:
        low, high, centre, deviation = header["scale"]
        leaf["scale"] = [
            centre if header["identity"].get("scaling") == "paper" else (low + high) / 2,
            deviation,
            centre,
        ]
    if header["fits"]:
        _networks(header, arrays, leaf["own"], new)
    if bonus == "SalientEvent":
        leaf["own"]["repertoire"] = arrays
    elif bonus == "Auto":
        _default(arrays, new)
        new["refit"] = header["fits"] > 0
    return new


def _count(arrays: Arrays, name: str) -> int:
    return int(checked(name, arrays[name], np.zeros(())))


def _history(header: Header, arrays: Arrays, history: dict[str, Any]) -> None:
    history |= {"waiting": arrays["waiting"], "memory": {"rows": arrays["memory"]}}
    if "priorities" in arrays:
        numbers = dict(zip(["highest", "progress", "head"], arrays["priorities_state"].tolist(), strict=True))
        history["memory"] |= {"errors": arrays["priorities"], "stale": arrays["priorities_stale"], **numbers}
    if header["fits"] or "moments_origin" in arrays:
        history["moments"] = {name: arrays[f"moments_{name}"] for name in ("origin", "total", "squares")}
        history["moments"]["count"] = _count(arrays, "moments_count")


def _networks(header: Header, arrays: Arrays, own: dict[str, Any], new: dict[str, Any]) -> None:
    """Every bonus kept its networks in the dynamics model's place."""
    loss, weights = header["loss"], arrays["model_weights"]
    require(weights.ndim == 2 and len(weights) and weights.shape[1:] == arrays["fit_state"].shape[1:], "bad weights")
    units = {"centre": arrays["model_centre"], "scale": arrays["model_scale"]}
    optimiser = {
        "state": arrays["fit_state"],
        "steps": _count(arrays, "fit_steps"),
        "loss": loss if loss is not None and math.isfinite(loss) else None,
    }
    model = {"weights": weights, "optimiser": optimiser, **units}
    if "networks" in own:
        own |= {"features": units, "networks": {"optimiser": optimiser}}
    elif "model" in own:
        own |= {"model": model, "active": True}
    else:
        new["model"] = model


def _default(arrays: Arrays, new: dict[str, Any]) -> None:
    """Cells, visits, the frontier and their scales follow from what is set here and from the memory."""
    parts = new["bonus"]["bonus"]["handover"]
    width = len(parts["frontier"]["own"]["centre"])
    shapes = {
        "extent": (7, width),
        "plan": (5, width),
        "tally": (19,),
        "recent": (4096, 2),
        "scales": (2, 4),
        "weights": (2,),
        "tables": (2, arrays["auto_tables"].shape[1]),
        "episodes": (max(len(arrays["auto_episodes"]), 1), 5),
    }
    for name, shape in shapes.items():
        require(arrays[f"auto_{name}"].shape == shape, f"auto_{name} does not have the shape {shape}")
    require(np.all(arrays["auto_tables"][0] < 2**19), "auto_tables names a place that does not exist")
    extent = dict(zip(["low", "high", "smallest_move", "largest_move", "moves"], arrays["auto_extent"], strict=False))
    _, successes, _, _, longest = arrays["auto_tally"][:5].tolist()
    parts["frontier"]["own"] |= {"extent": extent, "crossings": arrays["auto_extent"][5:]}
    parts["novelty"]["own"]["cells"]["extent"] = extent
    # The rate at which the weight is what it was. If those successes were not real, it soon falls.
    success = new["success"]
    success["episodes"]["recent_rate"] = success["episodes"]["lasting_rate"] = 1 - 0.5 ** (successes / 40)
    success["longest"] = int(longest)
    if successes:  # most steps may be rewarded by now, and must not be taken for the ordinary ones
        success["judge"]["ordinary"], success["episodes"]["deaths"] = np.zeros(1), MANY_DEATHS
