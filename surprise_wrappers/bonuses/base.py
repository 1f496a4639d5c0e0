"""What a bonus is."""

from collections.abc import Callable
from typing import Any

import numpy as np

from surprise_wrappers.bonuses.context import Context
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.support.arrays import Array
from surprise_wrappers.support.state import Stateful

MODEL_OPTIONS = "replay", "networks", "target", "fit"


class Bonus(Stateful):
    """A value for each transition. Subclass it, write ``score``, and override whatever else the bonus needs.

    Each step calls ``score``, ``follow`` and ``learn``, and then ``reset`` if an episode ended. Every ``train_freq``
    transitions, ``fit`` comes last. Name what is learned in ``saved`` and ``per_env``, so that a run can resume.

    ```pycon
    >>> from surprise_wrappers import IntrinsicReward
    >>> from gymnasium.spaces import Box
    >>> class Speed(Bonus):
    ...     centred = False
    ...     def score(self, batch):
    ...         return abs(batch.next_obs - batch.obs).sum(1)
    >>> reward = IntrinsicReward(Box(-9, 9, (2,)), Box(-1, 1, (1,)), bonus=Speed(), eta=0.5)
    >>> reward.score([[0, 0]], [[1]], [[1, 2]])
    array([1.5], dtype=float32)

    ```
    """

    context: Context
    """The spaces, options, device, generator and dynamics model. It is there from ``setup`` on."""

    centred = True
    """Whether the values are standardised before ``eta`` multiplies them. If so, they are paid from the first fit."""

    rescored = False
    """Whether the scale comes from scoring stored transitions again after each fit, and not from the values that were
    paid. Set it if ``fit`` changes the values, and they depend on nothing but the flat ``obs``, ``actions`` and
    ``next_obs``."""

    smallest_deviation = 1e-9
    """Values that vary less than this are not magnified further."""

    active = True
    """While it is False, the bonus is not scored and has no share in a mix. It is read after each fit and load."""

    uses_model = False
    """Whether ``context.model`` is fitted for it. If so, it is not scored before that."""

    lag = 0
    """How many fits back it asks that model."""

    uses_memory = True
    """Whether transitions are kept for ``fit``."""

    uses_raw_obs = False
    """Whether a step's batch has ``raw_obs`` and ``raw_next_obs``."""

    takes_tensors = False
    """Whether it can also take batches of tensors on a GPU. Otherwise it always gets NumPy arrays."""

    protected = True
    """Whether it gets a copy of each batch, which it may keep or change, and runs with torch's generators seeded and
    put back afterwards, and with gradients in ``learn`` and ``fit`` alone. That costs tens of microseconds a step."""

    default_eta: float | None = None
    """Takes the place of ``eta``'s default."""

    @property
    def episodic(self) -> bool:
        """Whether a value depends on more than the flat transition and what has been learned.

        A replay buffer then calls ``rescore`` and not ``score``. Set it to True if ``score`` reads rewards or infos.
        """
        follows = type(self).follow is not Bonus.follow or type(self).reset is not Bonus.reset
        return not self.rescored and bool(self.per_env or follows or self.uses_raw_obs)

    def setup(self) -> None:
        """Make a fresh state: networks on ``context.device``, and arrays. Raise ValueError if the env does not suit.

        It is called at construction, on the CPU, and again when the seed or the device is known and before a load.
        """

    def score(self, batch: Transitions) -> Array:
        """Return n values, and change nothing."""
        raise NotImplementedError(f"{type(self).__name__} needs a method score(self, batch).")

    def keep(self, values: np.ndarray) -> np.ndarray:
        """A number for each row of the step that has just been given these values, which a replay buffer keeps."""
        return values

    def rescore(self, batch: Transitions, kept: np.ndarray) -> np.ndarray:
        """The values of stored transitions, which have the flat fields only, from what was kept of each."""
        return kept

    def follow(self, batch: Transitions) -> None:
        """Move each env's episode on by a step that has been scored. It is called while frozen too."""

    def reset(self, ended: Array) -> None:
        """New episodes begin where ``ended``, a mask of shape (num_envs,), is True."""

    def learn(self, batch: Transitions) -> None:
        """Learn from a step that has been scored."""

    def fit(self, history: History) -> None:
        """Learn from the stored transitions."""

    def figures(self) -> dict[str, float]:
        """What the callback logs under ``intrinsic/``."""
        return {}

    def unused_options(self) -> set[str]:
        """The options that have no effect on it, and are refused."""
        return set() if self.uses_model else set(MODEL_OPTIONS)

    def describe(self) -> str:
        """A saved state opens only in a bonus that gives the same text."""
        return type(self).__name__


class ArrayBonus(Bonus):
    """The settings of a bonus that only reads its batches, draws from no global generator, and takes tensors too."""

    takes_tensors = True
    protected = False
    smallest_deviation = 0.01  # so that the rounding noise of a model with nothing left to learn is not paid in full

    def scorer(self, batch: Transitions, out: np.ndarray) -> Callable[[], Any]:
        """A function that scores whatever ``batch`` holds by then into ``out``, until the next fit.

        A built-in bonus overrides it to do beforehand what does not change from step to step.
        """
        return lambda: np.copyto(out, self.score(batch))
