"""How far each entry of the observation has ranged, and in what steps. That draws the cells and the frontier."""

import numpy as np

from surprise_wrappers.compiled import compiled
from surprise_wrappers.dynamics.units import HUGE, TINY, Moments
from surprise_wrappers.transitions import Layout

LOW, HIGH, SMALLEST_MOVE, LARGEST_MOVE, MOVES, LOW_CROSSINGS, HIGH_CROSSINGS = range(7)
CELL_MOVES = 3.0  # a cell's width. Noise then stays inside one cell.
LATTICE = 10.0  # an entry whose usual move is under so many of its smallest gets a cell for each value
PATIENCE = 20.0  # the crossings of an edge that halve its pull


@compiled
def bounded(value: float) -> float:
    return min(max(np.float64(value), -HUGE), HUGE)


@compiled
def _stretch(stats: np.ndarray, rows: np.ndarray) -> None:
    width = stats.shape[1]
    low, high, moves = stats[LOW], stats[HIGH], stats[MOVES]
    smallest, largest = stats[SMALLEST_MOVE], stats[LARGEST_MOVE]
    for row in range(len(rows)):
        obs, change = rows[row, :width], rows[row, -width:]
        for i in range(width):
            before, after, move = bounded(obs[i]), bounded(obs[i] + change[i]), bounded(abs(change[i]))
            low[i], high[i] = min(low[i], min(before, after)), max(high[i], max(before, after))
            smallest[i], largest[i] = min(smallest[i], move if move else HUGE), max(largest[i], move)
            moves[i] += move > 0


@compiled
def _count_crossings(crossings: np.ndarray, line: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(rows)):
        obs, change = rows[row, : len(line)], rows[row, -len(line) :]
        for i in range(len(line)):
            crossings[i] += (obs[i] > line[i]) != (obs[i] + change[i] > line[i])


class Extent:
    """An entry's step is its root mean square change. Its edges are the last step at either end of its range."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._real = layout, layout.is_real()[: layout.obs_width]
        self.stats = np.zeros((7, layout.obs_width))
        self.stats[[LOW, SMALLEST_MOVE]], self.stats[HIGH] = HUGE, -HUGE

    def _steps(self, moments: Moments) -> tuple[np.ndarray, np.ndarray]:
        """The steps, and which entries the agent may be moving: not constants, and not clocks."""
        start = self._layout.change_start
        step = np.sqrt(moments.squares[start:] / moments.count)
        return np.maximum(step, TINY), np.abs(moments.total[start:] / moments.count) < 0.999 * step

    def add(self, rows: np.ndarray, moments: Moments) -> bool:
        """Take in rows that ``moments`` has counted, and say whether an entry moved for the first time."""
        stats, before, (step, _) = self.stats, self.stats.copy(), self._steps(moments)
        _stretch(stats, rows)
        for edge, crossings, inward in [(LOW, LOW_CROSSINGS, step), (HIGH, HIGH_CROSSINGS, -step)]:
            stats[crossings] *= np.exp(-np.abs(stats[edge] - before[edge]) / step)  # those were of the old edge
            _count_crossings(stats[crossings], (stats[edge] + inward).astype(rows.dtype), rows)
        return bool(np.count_nonzero(stats[MOVES]) > np.count_nonzero(before[MOVES]))

    def cells(self, moments: Moments) -> tuple[np.ndarray, np.ndarray]:
        """For each entry, the middle of one cell and the cells in a unit, which is 0 if it tells no cells apart."""
        stats, (step, moved) = self.stats, self._steps(moments)
        usual = step * np.sqrt(moments.count / np.maximum(stats[MOVES], 1))
        lattice = usual < LATTICE * stats[SMALLEST_MOVE]
        middle = np.where(lattice | ~self._real, stats[LOW], (stats[LOW] + stats[HIGH]) / 2)
        size = np.where(lattice, np.maximum(stats[SMALLEST_MOVE], TINY), CELL_MOVES * usual)
        return middle, np.where(self._real, moved / size, 1)

    def frontier(self, moments: Moments, longest_episode: float) -> tuple[np.ndarray, np.ndarray, float]:
        """A centre and a weight for each entry's squared distance, and the longest reach of an edge, in steps.

        Up to a constant, that is the sum over both edges of (steps from the other edge) ** 2 * its pull.
        """
        stats, (step, moved) = self.stats, self._steps(moments)
        span = stats[HIGH] - stats[LOW]
        # An entry that each reset scatters further than an episode can carry it is not the agent's doing.
        travelled = moved & self._real & (span <= 2 * longest_episode * stats[LARGEST_MOVE])
        pulls = 1 / (1 + stats[[LOW_CROSSINGS, HIGH_CROSSINGS]] / PATIENCE)
        reach = travelled * span / step * np.sqrt(pulls.max(0))
        return stats[LOW] + span * pulls[0] / pulls.sum(0), travelled * pulls.sum(0) / step**2, float(reach.max())
