"""Badia et al. 2020, Never Give Up (arXiv:2002.06038): a baseline."""

from surprise_wrappers.bonuses.pseudo_counts import PseudoCounts
from surprise_wrappers.bonuses.rnd import RND
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.support.arrays import Array

LARGEST_FACTOR = 5.0


class NGU(PseudoCounts):
    """The pseudo-count bonus times 1 + RND's standardised error, which is kept between 1 and 5."""

    saved = (*PseudoCounts.saved, "rnd", "error_mean", "error_deviation")

    def setup(self) -> None:
        super().setup()
        self.rnd, self.error_mean, self.error_deviation = RND(), 0.0, 1.0
        self.rnd.context = self.context
        self.rnd.setup()

    def lifelong(self, batch: Transitions) -> Array:
        errors = self.rnd.at_once(self.rnd.score, batch)
        return (1 + (errors - self.error_mean) / self.error_deviation).clip(1, LARGEST_FACTOR)

    def fit(self, history: History) -> None:
        super().fit(history)
        self.rnd.fit(history)
        errors = self.rnd.score(history.latest(1024)).astype(float)
        self.error_mean, self.error_deviation = float(errors.mean()), max(float(errors.std()), self.smallest_deviation)
