"""The dynamics model's verdict on which entries of the observation are the agent's doing."""

import numpy as np

from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.dynamics import DynamicsModel

ROWS = 1024
SURE = 0.1  # until the model explains this much of some entry, it judges none
RARE = 0.1  # an entry that moves in a smaller share of steps gets the benefit of the doubt, since it is slow to learn
EPSILON = 1e-9


def explained_shares(model: DynamicsModel, batch: Transitions) -> np.ndarray:
    """For each entry, the share of a rival's squared error that the model removes.

    The rival is the model with the wrong actions, or a line through the entry's own last value if that does worse.
    Neither noise, nor drift, nor another's wandering is predicted better by knowing the action or the other entries.
    """
    layout, rows = batch.layout, batch.rows[:: -(-len(batch) // ROWS) | 1]
    actions, mixed = slice(layout.obs_width, layout.change_start), rows.copy()
    mixed[:, actions] = np.roll(rows[:, actions], len(rows) // 3 + 1, 0)
    standard = model.standardise(rows)
    error, rival = model.errors_by_entry(standard), model.errors_by_entry(model.standardise(mixed))

    reals, centred = layout.real_obs_width, standard - standard.mean(0, dtype=float)
    value, change = centred[:, :reals], centred[:, layout.change_start :][:, :reals]
    line = (change**2).mean(0) - (value * change).mean(0) ** 2 / ((value**2).mean(0) + EPSILON)
    rival[:reals] = np.maximum(rival[:reals], line)
    return (1 - error / (rival + EPSILON)).clip(0, 1)


def predictability(model: DynamicsModel, batch: Transitions, move_rates: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each entry, as a share of the best."""
    shares = explained_shares(model, batch)
    return np.maximum(shares / shares.max(), 1 - move_rates / RARE) if shares.max() > SURE else np.ones(len(shares))
