"""Which entries of an observation look like noise, and how much of a bonus goes with them."""

import numpy as np

UNEXPLAINED = 0.7  # the share of an entry's movement that nothing predicts, from which it looks like noise
ROWS_PER_INPUT = 5
MOST_ENTRIES, MOST_PRODUCTS = 200, 100


def _unexplained(inputs: np.ndarray, target: np.ndarray) -> float:
    """The variance that a linear fit leaves, corrected for the number of inputs."""
    inputs, target = inputs - inputs.mean(0), target - target.mean()
    weights, _, rank, _ = np.linalg.lstsq(inputs / np.maximum(inputs.std(0), 1e-12), target, rcond=1e-6)
    left = target - inputs / np.maximum(inputs.std(0), 1e-12) @ weights
    return float(left @ left) / max(len(target) - rank - 1, 1)


def _among_repeats(keys: np.ndarray, target: np.ndarray) -> float:
    """The variance among rows that have the same key, if many do. It clears a rule that is exact but not linear."""
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    left = target - (np.bincount(group, target) / sizes)[group]
    repeats = len(target) - len(sizes)
    return float(left @ left) / repeats if repeats > len(target) / 3 else np.inf


def noisy_entries(before: np.ndarray, obs: np.ndarray, actions: np.ndarray, after: np.ndarray) -> list[int]:
    """Those whose moves follow from neither the last two observations, the action, nor the other entries' moves.

    Each argument has a row for each transition.
    """
    keys = np.unique(np.column_stack([obs, actions]), axis=0, return_inverse=True)[1].ravel()
    # What an action does often depends on the state, as with a heading or a joint's angle.
    products = (actions[:, :, None] * obs[:, None, : MOST_PRODUCTS // actions.shape[1]]).reshape(len(obs), -1)
    found = []
    for entry in range(obs.shape[1]):
        # A return to its resting value is left out, since noise that is on only at times goes off predictably.
        values, counts = np.unique(after[:, entry], return_counts=True)
        moved = (after[:, entry] != obs[:, entry]) & (after[:, entry] != values[counts.argmax()])
        if moved.sum() < ROWS_PER_INPUT * (2 * obs.shape[1] + actions.shape[1]):
            continue
        inputs = np.column_stack([before[:, entry], obs, actions, np.delete(after, entry, 1)])[moved]
        value, change = after[moved, entry], (after - obs)[moved, entry]
        left = min(_unexplained(inputs, change), _among_repeats(keys[moved], change))
        limit = UNEXPLAINED * min(value.var(), change.var())
        if left > limit > 0 and _unexplained(np.column_stack([inputs, products[moved]]), change) > limit:
            found.append(entry)
    return found


def noise_share(
    entries: np.ndarray, actions: np.ndarray, bonus: np.ndarray, dones: np.ndarray
) -> tuple[list[int], float]:
    """The entries that look like noise, and the share of the bonus's variance that their movement explains.

    The first two axes of each argument are the step and the env. ``entries`` are those after the step.
    """
    whole = ~(dones[:-2] | dones[1:-1] | dones[2:])
    before, obs, after = (
        np.nan_to_num(part[whole]).astype(float) for part in (entries[:-2], entries[1:-1], entries[2:])
    )
    paid, taken = bonus[2:][whole], actions[2:][whole].astype(float)
    if len(paid) < 100 or not paid.std() or obs.shape[1] > MOST_ENTRIES:
        return [], 0.0
    if actions.dtype.kind in "iu":
        taken = np.column_stack([column[:, None] == np.unique(column) for column in taken.T])
    noisy = noisy_entries(before, obs, taken, after)
    if len(noisy) in (0, (after != obs).any(0).sum()):  # where all is chance, there is nothing else to pay for
        return [], 0.0
    value, change = after[:, noisy], (after - obs)[:, noisy]
    movement = np.column_stack([change != 0, change**2, value, value**2])
    return noisy, max(1 - _unexplained(movement, paid) / float(paid.var()), 0.0)
