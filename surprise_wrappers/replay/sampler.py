"""Prioritized sampling, for the model's memory and for agents' buffers. Schaul et al. 2015 (arXiv:1511.05952)."""

from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from surprise_wrappers.replay.proportional import Proportional
from surprise_wrappers.replay.ranks import Ranks
from surprise_wrappers.support.compiled import compiled
from surprise_wrappers.support.parsing import CheckedOptions, Real, Share

VARIANTS: dict[str, type[Proportional | Ranks]] = {"proportional": Proportional, "rank": Ranks}
LARGEST_ERROR = float(np.finfo(np.float32).max)


class Prioritization(CheckedOptions, frozen=True):
    """docs/replay.md says what each one does. Left out, ``alpha`` and ``beta`` are the paper's for the variant."""

    variant: Literal["proportional", "rank"] = "proportional"
    alpha: Share | None = None
    beta: Share | None = None
    epsilon: Annotated[Real, Field(ge=1e-30, le=1e30)] = 1e-6


@compiled
def _store(held: np.ndarray, indices: np.ndarray, errors: np.ndarray) -> float:
    """Return the largest error. It is NaN, and nothing is stored, if an index or an error is out of range."""
    for k, index in enumerate(indices):
        if not (0 <= index < len(held) and errors[k] <= LARGEST_ERROR):
            return np.nan
    largest = 0.0
    for k, index in enumerate(indices):
        held[index], largest = errors[k], max(largest, errors[k])
    return largest


class PrioritySampler:
    """Draws places from 0 to ``capacity`` - 1 by their last error. The caller keeps the transitions themselves."""

    def __init__(self, capacity: int, **options: Any) -> None:
        settings = Prioritization.parse(options)
        variant = VARIANTS[settings.variant]
        self._masses = variant(
            capacity, variant.usual_alpha if settings.alpha is None else settings.alpha, settings.epsilon
        )
        self._first_beta = variant.usual_beta if settings.beta is None else settings.beta
        self._errors = np.zeros(capacity)
        self._size = 0
        self.highest = 1.0

    @property
    def errors(self) -> np.ndarray:
        """The last absolute error at each place in use."""
        return self._errors[: self._size]

    def beta(self, progress: float) -> float:
        """Rises linearly to 1 as ``progress`` goes from 0 to 1."""
        return self._first_beta + (1 - self._first_beta) * min(max(progress, 0), 1)

    def add(self, start: int, count: int) -> None:
        """New transitions, in a ring that fills from place 0, get the highest priority so far."""
        self._size = min(max(self._size, start + count), len(self._errors))
        indices = np.arange(start, start + count) % len(self._errors)
        self._errors[indices] = self.highest
        self._masses.assign(indices, self._errors[indices])

    def update(self, indices: ArrayLike, errors: ArrayLike) -> None:
        """The errors' signs do not matter. Of a repeated index, the last error counts."""
        indices, errors = np.asarray(indices, np.int64), np.abs(errors, dtype=float)
        if indices.ndim != 1 or indices.shape != errors.shape:
            raise ValueError(f"Expected one error for each index, got shapes {errors.shape} and {indices.shape}.")
        largest = _store(self.errors, indices, errors)
        if not largest >= 0:
            if (errors <= LARGEST_ERROR).all():
                raise IndexError(f"Only places 0 to {self._size - 1} hold a transition, got {indices}.")
            raise ValueError(
                f"A priority must be finite, but an error is {errors.max()}. No priority was changed. "
                "Look for a NaN or an infinity in the rewards and observations, or for a learning rate that diverges."
            )
        self._masses.assign(indices, errors)
        self.highest = max(self.highest, largest)

    def draw(self, uniforms: np.ndarray, progress: float) -> tuple[np.ndarray, np.ndarray]:
        """Given k random numbers in [0, 1), one place from each of k segments of equal mass, and its weight.

        A weight is (N P(i)) ** -beta, divided by the largest that any transition held would get.
        """
        if not self._size:
            raise ValueError("There is no transition to draw yet.")
        indices, odds = self._masses.draw(uniforms)
        return indices, np.power(odds, -self.beta(progress), dtype=np.float32)
