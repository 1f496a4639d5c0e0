"""From a bonus's raw values to the amount that is added to the reward."""

from typing import NamedTuple

import numpy as np

# Without a floor, the rounding noise of a model with nothing left to learn would be paid in full.
SMALLEST_DEVIATION = 0.01


class Scale(NamedTuple):
    """Clips raw values, then centres them and divides by their deviation."""

    low: float
    high: float
    centre: float
    deviation: float

    @classmethod
    def fit(cls, raw: np.ndarray, clip: float) -> "Scale":
        raw = raw.astype(float)
        mean, deviation = raw.mean(), max(raw.std(), SMALLEST_DEVIATION)
        low, high = mean - clip * deviation, mean + clip * deviation
        # Centring after the clip keeps a heavy tail from turning into a cost of staying alive.
        return cls(*map(float, (low, high, raw.clip(low, high).mean(), deviation)))

    def apply(self, raw: np.ndarray, eta: float) -> np.ndarray:
        return (raw.clip(self.low, self.high) - self.centre) * (eta / self.deviation)
