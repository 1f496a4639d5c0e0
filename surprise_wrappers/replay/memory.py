"""A first-in, first-out store of rows on a torch device."""

import numpy as np
import torch


class Memory:
    """Holds the newest ``capacity`` rows as float32. Its storage grows as it fills."""

    def __init__(self, capacity: int, width: int, device: torch.device) -> None:
        self.capacity = capacity
        self._rows = torch.empty((0, width), dtype=torch.float32, device=device)
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, self.capacity)

    def add(self, rows: np.ndarray) -> None:
        new = torch.from_numpy(rows[-self.capacity :])
        needed = min(self._added + len(new), self.capacity)
        if needed > len(self._rows):
            # The last growth starts from at most half the capacity, which bounds the passing copy.
            size = 8 * needed if 16 * needed <= self.capacity else self.capacity
            grown = self._rows.new_empty((size, self._rows.shape[1]))
            grown[: self._added] = self._rows[: self._added]
            self._rows = grown
        start = self._added % self.capacity
        fits = min(len(new), self.capacity - start)
        self._rows[start : start + fits] = new[:fits]
        self._rows[: len(new) - fits] = new[fits:]
        self._added += len(new)

    def take(self, ages: np.ndarray) -> torch.Tensor:
        """The rows at these places in the order of arrival, where 0 is the oldest one held."""
        places = (ages + (self._added - len(self))) % self.capacity
        return self._rows.index_select(0, torch.from_numpy(places).to(self._rows.device, non_blocking=True))
