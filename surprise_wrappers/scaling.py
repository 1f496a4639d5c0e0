"""From a bonus's raw values to the amount that is added to the reward."""

from typing import NamedTuple

import numpy as np

# Without a floor, the rounding noise of a model with nothing left to learn would be paid in full.
SMALLEST_DEVIATION = 0.01
SMALLEST_SQUARED_ERROR = 1e-9  # the same for the baselines, whose values have no natural unit


class Scale(NamedTuple):
    """Clips raw values, then centres them and divides by their deviation."""

    low: float
    high: float
    centre: float
    deviation: float

    @classmethod
    def fit(cls, raw: np.ndarray, clip: float, floor: float = SMALLEST_DEVIATION) -> "Scale":
        raw = raw.astype(float)
        mean, deviation = raw.mean(), max(raw.std(), floor)
        low, high = mean - clip * deviation, mean + clip * deviation
        # Centring after the clip keeps a heavy tail from turning into a cost of staying alive.
        return cls(*map(float, (low, high, raw.clip(low, high).mean(), deviation)))

    @classmethod
    def as_in_paper(cls, raw: np.ndarray, nonnegative_mean: bool) -> "Scale":
        """No clip. The divisor is the mean's size, or 1 if that is more, and only a negative mean is removed."""
        mean, largest = float(raw.mean(dtype=float)), float(np.finfo(np.float32).max)
        return cls(-largest, largest, min(mean, 0.0) if nonnegative_mean else 0.0, max(1.0, abs(mean)))

    def apply(self, raw: np.ndarray, eta: float) -> np.ndarray:
        return (raw.clip(self.low, self.high) - self.centre) * (eta / self.deviation)
