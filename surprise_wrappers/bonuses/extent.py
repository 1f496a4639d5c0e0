"""How far each entry of the observation has ranged, and in what moves."""

import numpy as np

from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.models.units import HUGE, TINY
from surprise_wrappers.support.compiled import clip, compiled_in_place
from surprise_wrappers.support.state import Stateful


@compiled_in_place
def _stretch(
    rows: np.ndarray, low: np.ndarray, high: np.ndarray, smallest: np.ndarray, largest: np.ndarray, moves: np.ndarray
) -> None:
    width = len(low)
    for row in range(len(rows)):
        obs, change = rows[row, :width], rows[row, -width:]
        for i in range(width):
            before, after = clip(obs[i], -HUGE, HUGE), clip(obs[i] + change[i], -HUGE, HUGE)
            move = min(abs(change[i]), HUGE)
            low[i], high[i] = min(low[i], min(before, after)), max(high[i], max(before, after))
            smallest[i], largest[i] = min(smallest[i], move if move else HUGE), max(largest[i], move)
            moves[i] += move > 0


class Extent(Stateful):
    """Each array has a value for each entry of the flat observation."""

    saved = "low", "high", "smallest_move", "largest_move", "moves"

    def __init__(self, width: int) -> None:
        self._clear(width)

    def _clear(self, width: int) -> None:
        self.low, self.high = np.full(width, HUGE), np.full(width, -HUGE)
        self.smallest_move, self.largest_move = np.full(width, HUGE), np.zeros(width)
        self.moves = np.zeros(width)  # the steps in which the entry changed

    @property
    def empty(self) -> bool:
        return bool(self.low[0] > self.high[0])

    def add(self, history: History) -> list[Transitions]:
        """Take in the transitions that are new, and return them. With ``learning_starts``, the first fit has more."""
        if history.recoded:
            self._clear(len(self.low))
        more = self.empty and len(history.memory) > len(history.recent)
        new = list(history.stored()) if more else [history.recent]
        for batch in new:
            _stretch(batch.rows, self.low, self.high, self.smallest_move, self.largest_move, self.moves)
        return new


def typical_steps(history: History) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's root mean square change, and whether the agent may be moving it: not a constant, and no clock."""
    moments, start = history.moments, history.layout.change_start
    step = np.sqrt(moments.squares[start:] / moments.count)
    return np.maximum(step, TINY), np.abs(moments.total[start:] / moments.count) < 0.999 * step
