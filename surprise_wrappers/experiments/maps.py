"""Maps of where each arm's agents went, over two entries of the observation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from surprise_wrappers.experiments.plots import png

CELLS, COLUMNS, PERIODS = 48, 4, 5
ALIKE = 0.95  # the correlation from which a second entry shows nothing new


class Visits(NamedTuple):
    """A sample of one run's observations."""

    steps: np.ndarray  # (n,)
    entries: np.ndarray  # (n, entries)


def telling_entries(runs: Sequence[Visits]) -> list[int]:
    """The two entries whose means differ most between runs and between periods of training, beside their spread.

    What the agent cannot influence, such as noise or a random goal, has the same mean throughout.
    """
    groups = [part for run in runs for part in np.array_split(run.entries, PERIODS) if len(part)]
    pooled = np.concatenate(groups, dtype=float)
    variance = pooled.var(0)
    # A flag says little about a place, however well it tells the runs apart.
    levels = np.array([len(np.unique(column)) for column in pooled[:: -(-len(pooled) // 2000)].T])
    score = np.var([group.mean(0, float) for group in groups], 0) / np.maximum(variance, 1e-30) * (levels > 2)
    first, *rest = np.lexsort([variance == 0, -score]).tolist()
    centred = (pooled - pooled.mean(0)) / np.sqrt(np.maximum(variance, 1e-30))
    unlike = [entry for entry in rest if abs(np.mean(centred[:, first] * centred[:, entry])) < ALIKE]
    return sorted([first, *(unlike or rest)[:1]])


def _edges(values: np.ndarray) -> np.ndarray:
    low, high = float(values.min()), float(values.max())
    if high - low <= 2 * CELLS and (values == values.round()).all():
        return np.arange(low - 0.5, high + 1)
    return np.histogram_bin_edges(values.astype(float), CELLS)


def visit_maps(arms: Mapping[str, Sequence[Visits]], chosen: Sequence[int] | None) -> bytes:
    """A PNG with a map for each arm, all on one scale. An observation of one entry is mapped against the step."""
    runs = [run for each in arms.values() for run in each]
    chosen = list(chosen or telling_entries(runs))
    labels = ["Step", *(f"Entry {entry}" for entry in chosen)][-2:]
    points = {
        arm: np.concatenate([np.column_stack([run.steps, run.entries[:, chosen]])[:, -2:] for run in each])
        for arm, each in arms.items()
    }
    edges = [_edges(column) for column in np.concatenate(list(points.values())).T]
    shares = {arm: np.histogramdd(each, edges)[0].T / len(each) for arm, each in points.items()}
    norm = LogNorm(0.99 / max(map(len, points.values())), max(share.max() for share in shares.values()))
    columns, rows = min(len(arms), COLUMNS), -(-len(arms) // COLUMNS)
    figure = Figure(figsize=(min(1.5 + 3 * columns, 10), 0.5 + 2.6 * rows), dpi=100, layout="constrained")
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (arm, share) in zip(panels, shares.items(), strict=False):
        mesh = axes.pcolormesh(*edges, np.ma.masked_equal(share, 0), norm=norm)
        axes.set_title(arm.replace(" ", "\n", 1), fontsize=9, parse_math=False)
    for axes in panels[len(arms) :]:
        axes.set_visible(False)
    figure.supxlabel(labels[0], fontsize=10)
    figure.supylabel(labels[1], fontsize=10)
    figure.colorbar(mesh, ax=panels, label="Share of steps", aspect=15 * rows)
    return png(figure)
