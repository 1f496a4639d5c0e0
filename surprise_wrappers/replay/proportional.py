"""Priorities in proportion to the error."""

import numpy as np

from surprise_wrappers.replay.tree import LARGEST_INVERSE, TOTAL, assign, empty_tree, find, stratified
from surprise_wrappers.support.compiled import compiled


@compiled
def _draw(tree: np.ndarray, uniforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    indices, _ = find(tree, stratified(uniforms, tree[1, TOTAL]))
    return indices, tree[indices + len(tree) // 2, TOTAL] * tree[1, LARGEST_INVERSE]


class Proportional:
    """An entry's mass is (|error| + epsilon) ** alpha."""

    usual_alpha, usual_beta = 0.6, 0.4

    def __init__(self, capacity: int, alpha: float, epsilon: float) -> None:
        self._tree, self._alpha, self._epsilon = empty_tree(capacity), alpha, epsilon

    def assign(self, indices: np.ndarray, errors: np.ndarray) -> None:
        assign(self._tree, indices, (errors + self._epsilon) ** self._alpha)

    def draw(self, uniforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An entry from each segment of the mass, and how many times likelier it is than the least likely one."""
        return _draw(self._tree, uniforms)
