"""Priorities by the error's rank, which are current after every update without any sorting.

Errors that share a float32's exponent and first ten bits of mantissa are tied. Each such group keeps its members side
by side in a pool, and a tree over the groups' sizes finds the group that holds a given rank.
"""

import numpy as np

from surprise_wrappers.replay.tree import TOTAL, assign, empty_tree, find, stratified
from surprise_wrappers.support.compiled import compiled

DROPPED_BITS = 13
GROUPS = 2 ** (31 - DROPPED_BITS)  # numbered from the largest error down; 0 would be a NaN, and stands for none
START, SIZE, ROOM = range(3)  # a group's span of the pool. Group 0's start is where the pool's free part begins.
GROUP, OFFSET = range(2)  # where an entry is


@compiled
def _move(spans: np.ndarray, group: int, source: np.ndarray, pool: np.ndarray) -> None:
    """Copy the group into the free part of the pool, with room to double."""
    start, size, free = spans[group, START], spans[group, SIZE], spans[0, START]
    for i in range(size):
        pool[free + i] = source[start + i]
    spans[group, START], spans[group, ROOM] = free, max(2 * size, 1)
    spans[0, START] += spans[group, ROOM]


@compiled
def _compact(spans: np.ndarray, pool: np.ndarray) -> None:
    source = pool.copy()
    spans[0, START] = 0
    for group in range(1, GROUPS):
        spans[group, ROOM] = 0
        if spans[group, SIZE]:
            _move(spans, group, source, pool)


@compiled
def _regroup(
    tree: np.ndarray, spans: np.ndarray, pool: np.ndarray, entries: np.ndarray, indices: np.ndarray, errors: np.ndarray
) -> None:
    changed = np.empty(2 * len(indices), np.int64)
    for k, index in enumerate(indices):
        old, new = entries[index, GROUP], GROUPS - 1 - (np.float32(errors[k]).view(np.int32) >> DROPPED_BITS)
        if old:  # the group's last member fills the gap
            spans[old, SIZE] -= 1
            last = pool[spans[old, START] + spans[old, SIZE]]
            entries[last, OFFSET] = entries[index, OFFSET]
            pool[spans[old, START] + entries[last, OFFSET]] = last
        if spans[new, SIZE] == spans[new, ROOM] and spans[0, START] + 2 * spans[new, SIZE] >= len(pool):
            _compact(spans, pool)
        if spans[new, SIZE] == spans[new, ROOM]:
            _move(spans, new, pool, pool)
        entries[index, GROUP], entries[index, OFFSET] = new, spans[new, SIZE]
        pool[spans[new, START] + spans[new, SIZE]] = index
        spans[new, SIZE] += 1
        changed[2 * k], changed[2 * k + 1] = old, new
    assign(tree, changed, spans[changed, SIZE].astype(np.float64))


@compiled
def _draw(
    tree: np.ndarray,
    spans: np.ndarray,
    pool: np.ndarray,
    mass_before: np.ndarray,
    guide: np.ndarray,
    uniforms: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    count = int(tree[1, TOTAL])
    points = stratified(uniforms, mass_before[count])
    ranks, per_mass = np.full(len(points) + 1, count - 1), len(guide) / mass_before[-1]  # the extra is the least likely
    for k in range(len(points)):
        ranks[k] = min(guide[min(int(points[k] * per_mass), len(guide) - 1)], count - 1)
    for k in range(len(points)):
        while ranks[k] < count - 1 and mass_before[ranks[k] + 1] <= points[k]:
            ranks[k] += 1
    groups, into = find(tree, ranks.astype(np.float64))
    places, masses = np.empty(len(points), np.int64), np.empty(len(ranks))
    for k, group in enumerate(groups):
        first, size = ranks[k] - int(into[k]), spans[group, SIZE]
        masses[k] = (mass_before[first + size] - mass_before[first]) / size
        if k < len(points):
            places[k] = spans[group, START] + min(int((points[k] - mass_before[first]) / masses[k]), size - 1)
    return pool[places].astype(np.int64), masses[:-1] / masses[-1]


class Ranks:
    """An entry's mass is rank ** -alpha. Tied entries share the mass of their ranks evenly."""

    usual_alpha, usual_beta = 0.7, 0.5

    def __init__(self, capacity: int, alpha: float, epsilon: float) -> None:
        # Compacting leaves at most 2 * capacity in use, so its cost is spread over as many updates or more.
        pool = np.zeros(5 * capacity + GROUPS, np.int32)
        self._groups = empty_tree(GROUPS), np.zeros((GROUPS, 3), np.int64), pool
        self._entries = np.zeros((capacity, 2), np.int32)
        self._mass_before = np.append(0, np.cumsum(np.arange(1.0, capacity + 1) ** -alpha))
        # The rank at even steps of the mass. From one to the next are at most log(capacity) + 1 ranks.
        steps = np.linspace(0, self._mass_before[-1], capacity, endpoint=False)
        self._guide = (self._mass_before.searchsorted(steps, "right") - 1).astype(np.int32)

    def assign(self, indices: np.ndarray, errors: np.ndarray) -> None:
        _regroup(*self._groups, self._entries, indices, errors)

    def draw(self, uniforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _draw(*self._groups, self._mass_before, self._guide, uniforms)
