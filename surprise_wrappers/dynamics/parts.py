"""What formulas are built from: a row's fields with their classes one-hot, and tanh networks."""

from collections.abc import Callable, Sequence

import numpy as np

from surprise_wrappers.dynamics.arrays import Array, Ops
from surprise_wrappers.dynamics.form import Form, Layers, Widths
from surprise_wrappers.dynamics.units import CLASS_UNIT, RAW_LIMIT
from surprise_wrappers.transitions import Layout

OUTPUT_LIMIT = 30.0  # on logits and log variances, far from where exp overflows


def _one_hot_plan(first_column: int, classes: Sequence[int]) -> list[tuple[int, int]]:
    """For each one-hot value, its column and its class. Entries of equal size come together."""
    entries = sorted(enumerate(classes, first_column), key=lambda entry: entry[1])
    return [(column, k) for column, n in entries for k in range(n)]


class Parts:
    """Rows are (n, width), in the model's units. ``place`` moves a NumPy constant to where ``ops`` works."""

    def __init__(self, layout: Layout, form: Form, ops: Ops, place: Callable[[np.ndarray], Array]) -> None:
        self.layout, self.form, self.ops, self.widths, self._place = layout, form, ops, Widths.of(layout), place
        self._averages: dict[int, Array] = {}
        real_obs = range(layout.real_obs_width)
        real_actions = range(layout.obs_width, layout.change_start - len(layout.action_classes))
        hot_obs = _one_hot_plan(real_obs.stop, layout.obs_classes)
        hot_actions = _one_hot_plan(real_actions.stop, layout.action_classes)
        self.obs, self.actions = self._reader(real_obs, hot_obs), self._reader(real_actions, hot_actions)
        self.inputs = self._reader([*real_obs, *real_actions], hot_obs + hot_actions)
        self._obs_classes = self._reader([], hot_obs)

    def _reader(self, reals: Sequence[int], hot: list[tuple[int, int]]) -> Callable[[Array], Array]:
        if not hot:  # then the real columns are side by side
            return lambda rows: rows[:, reals[0] : reals[-1] + 1]
        columns = self._place(np.array([*reals, *(column for column, _ in hot)]))
        classes = self._place(np.array([[k for _, k in hot]], np.float32) * CLASS_UNIT)
        return lambda rows: self.ops.one_hot(self.ops.columns(rows, columns), len(reals), classes)

    def _after(self, rows: Array) -> Array:
        return rows[:, : self.layout.obs_width] + rows[:, self.layout.change_start :]

    def next_obs(self, rows: Array) -> Array:
        """For a form with networks of its own, where a change is in its observation's units."""
        return self.obs(self._after(rows))

    def next_classes(self, rows: Array) -> Array:
        return self._obs_classes(self._after(rows))

    def networks(self, layers: Layers) -> list[Layers]:
        depth = len(self.form.net_arch) + 1
        return [layers[start : start + depth] for start in range(0, len(layers), depth)]

    def network(self, layers: Layers, x: Array) -> Array:
        ops = self.ops
        for weight, bias in layers[:-1]:
            x = ops.tanh(ops.affine(bias, x, weight))
        weight, bias = layers[-1]
        return ops.bound(ops.affine(bias, x, weight), RAW_LIMIT if self.form.raw else OUTPUT_LIMIT)

    def mean_square(self, x: Array, width: int) -> Array:
        """(n,) from (n, width)."""
        if width not in self._averages:
            self._averages[width] = self._place(np.full(width, 1 / width, np.float32))
        return self.ops.dot(x * x, self._averages[width])
