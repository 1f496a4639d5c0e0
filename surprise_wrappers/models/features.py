"""What networks are given of a transition: real entries in standard units, and discrete ones one-hot."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from surprise_wrappers.encoding.transitions import Layout, Transitions
from surprise_wrappers.models.formula import Formula
from surprise_wrappers.models.ops import Ops
from surprise_wrappers.models.units import CLASS_UNIT, LIMIT, Moments, Units
from surprise_wrappers.support.arrays import Array
from surprise_wrappers.support.state import Stateful


class OneHot:
    """Picks real columns of standardised rows, and then discrete ones as one-hot. Those of equal size come together."""

    def __init__(self, reals: Sequence[int], *fields: tuple[int, Sequence[int]]) -> None:
        """Each field is the first of some discrete columns, and their numbers of classes."""
        entries = (each for first, sizes in fields for each in sorted(enumerate(sizes, first), key=lambda e: e[1]))
        hot = [(column, k) for column, size in entries for k in range(size)]
        self._reals, self.width = reals, len(reals) + len(hot)
        self._columns = np.array([*reals, *(column for column, _ in hot)])
        self._classes = np.array([[k for _, k in hot]], np.float32) * CLASS_UNIT

    @classmethod
    def of_obs(cls, layout: Layout, reals: bool = True) -> OneHot:
        return cls(range(layout.real_obs_width * reals), (layout.real_obs_width, layout.obs_classes))

    @classmethod
    def of_inputs(cls, layout: Layout, obs: bool = True) -> OneHot:
        """The observation and the action, or the action alone."""
        actions = range(layout.obs_width, layout.change_start - len(layout.action_classes))
        fields = (layout.real_obs_width, layout.obs_classes * obs), (actions.stop, layout.action_classes)
        return cls([*range(layout.real_obs_width * obs), *actions], *fields)

    def __call__(self, ops: Ops, rows: Array) -> Array:
        if not self._classes.size:  # then the real columns are side by side
            return rows[:, self._reals[0] : self._reals[-1] + 1]
        picked = ops.columns(rows, ops.constant(self._columns))
        return ops.one_hot(picked, len(self._reals), ops.constant(self._classes))


class Features(Stateful):
    """Each method gives float32 of shape (n, width), as an array or a tensor like the batch's rows.

    Call ``update(history.moments)`` in each fit. The units then stay as they are until the next.
    """

    saved = "centre", "scale"

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.obs_width, self.action_width = layout.one_hot_widths
        self.centre, self.scale = np.zeros(layout.width), np.ones(layout.width)
        self._use_units()

    def update(self, moments: Moments) -> None:
        self.centre, self.scale = moments.centre_and_scale()
        self.scale[self._layout.change_start :] = self.scale[: self._layout.obs_width]  # s' is then the sum of the two
        self._use_units()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self._use_units()

    def obs(self, batch: Transitions) -> Array:
        return self._formula("obs")(batch.rows)

    def actions(self, batch: Transitions) -> Array:
        return self._formula("actions")(batch.rows)

    def next_obs(self, batch: Transitions) -> Array:
        return self._formula("next_obs")(batch.rows)

    def inputs(self, batch: Transitions) -> Array:
        """The observation and the action together, with the real entries of both first."""
        return self._formula("inputs")(batch.rows)

    @cached_property
    def _picks(self) -> dict[str, OneHot]:
        """Not made before the layout is known to fit in ``max_memory``."""
        layout = self._layout
        return {
            "obs": OneHot.of_obs(layout),
            "actions": OneHot.of_inputs(layout, False),
            "inputs": OneHot.of_inputs(layout),
        }

    def obs_and_actions(self, ops: Ops, rows: Array) -> tuple[Array, Array]:
        """For use inside a formula. The changes are left alone, which halves the work."""
        rows = self._input_units.standardise(ops, rows[:, : self._layout.change_start])
        return self._picks["obs"](ops, rows), self._picks["actions"](ops, rows)

    def _use_units(self) -> None:
        self._units = units = Units.of(self._layout, self.centre, self.scale, self._layout.dtype, LIMIT)
        inputs = np.s_[:, : self._layout.change_start]
        self._input_units = Units(units.centre[inputs], units.inverse_scale[inputs], LIMIT)
        self._formulas: dict[str, Formula] = {}

    def _formula(self, field: str) -> Formula:
        if field not in self._formulas:
            pick = self._picks[field.removeprefix("next_")]
            self._formulas[field] = Formula(partial(self._read, self._units, pick, field), (pick.width,))
        return self._formulas[field]

    def _read(self, units: Units, pick: OneHot, field: str, ops: Ops, rows: Array) -> Array:
        rows = units.standardise(ops, rows)
        if field == "next_obs":
            rows = rows[:, : self._layout.obs_width] + rows[:, self._layout.change_start :]
        return pick(ops, rows)
