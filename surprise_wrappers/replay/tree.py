"""A binary tree over masses, for batched draws and changes in log N steps.

Node 1 is the root, node i has the children 2i and 2i + 1, and the second half of the array is the leaves.
Both loops take the whole batch through one level at a time, so that its cache misses overlap.
"""

import numpy as np

from surprise_wrappers.support.compiled import compiled

# What a node holds of the leaves below it. Unlike a minimum, the largest inverse starts at 0, in untouched memory.
TOTAL, LARGEST_INVERSE = range(2)
ONE = np.uint64(1)  # unsigned indices are spared a test for being negative


def empty_tree(leaves: int) -> np.ndarray:
    return np.zeros((2 << (leaves - 1).bit_length(), 2))


@compiled
def _sum_up(tree: np.ndarray, node: np.uint64) -> None:
    left, right = node + node, node + node + ONE
    tree[node, TOTAL] = tree[left, TOTAL] + tree[right, TOTAL]
    tree[node, LARGEST_INVERSE] = max(tree[left, LARGEST_INVERSE], tree[right, LARGEST_INVERSE])


@compiled
def assign(tree: np.ndarray, leaves: np.ndarray, masses: np.ndarray) -> None:
    """Of a repeated leaf, the last mass counts. Nodes are summed anew, so rounding errors do not build up."""
    width = len(tree) // 2
    nodes = (leaves + width).astype(np.uint64)
    for k in range(len(nodes)):
        tree[nodes[k], TOTAL] = masses[k]
        tree[nodes[k], LARGEST_INVERSE] = 1 / masses[k] if masses[k] else 0
    while width > max(2 * len(nodes), 1):
        width //= 2
        for k in range(len(nodes)):
            nodes[k] >>= ONE
            _sum_up(tree, nodes[k])
    for node in range(width - 1, 0, -1):  # near the root, the paths cover most nodes
        _sum_up(tree, np.uint64(node))


@compiled
def find(tree: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With the masses laid end to end: the leaf at each point, never an empty one, and how far into it that is."""
    nodes, rest, width = np.ones(len(points), np.uint64), points.copy(), 1
    while width < len(tree) // 2:
        width *= 2
        for k in range(len(nodes)):
            left = nodes[k] + nodes[k]
            goes_right = (rest[k] >= tree[left, TOTAL]) & (tree[left + ONE, TOTAL] > 0)
            rest[k] -= tree[left, TOTAL] * goes_right
            nodes[k] = left + np.uint64(goes_right)
    return nodes.astype(np.int64) - width, rest


@compiled
def stratified(uniforms: np.ndarray, total: float) -> np.ndarray:
    """One point in each of as many equal segments of the total."""
    return (np.arange(len(uniforms)) + uniforms) * (total / len(uniforms))
