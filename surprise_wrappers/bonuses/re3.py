"""Seo et al. 2021, state entropy maximisation with random encoders (arXiv:2102.09430): a baseline."""

import numpy as np

from surprise_wrappers.bonuses.base import ArrayBonus
from surprise_wrappers.bonuses.neighbours import nearest
from surprise_wrappers.bonuses.networks import Networks
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.features import Features
from surprise_wrappers.models.history import History
from surprise_wrappers.support.arrays import Array, DeviceCopies, arange

CODE, NEIGHBOURS, SAMPLE = 32, 3, 2048


class RE3(ArrayBonus):
    """log(1 + the distance from the random code of s' to the third nearest among those of a sample of the memory).

    Its scale comes from the values that were paid, since a stored transition may be its own neighbour.
    """

    saved, smallest_deviation = ("features", "networks", "codes"), 1e-6

    @property
    def active(self) -> bool:  # type: ignore[override]
        return self.codes.shape[2] >= NEIGHBOURS

    def setup(self) -> None:
        self.features = Features(self.context.layout)
        self.networks = Networks(self.context, encoder=(self.features.obs_width, CODE))
        self.codes, self._copies = np.zeros((1, CODE, 0), np.float32), DeviceCopies()

    def score(self, batch: Transitions) -> Array:
        codes = self.networks.encoder(self.features.next_obs(batch))
        on_host = isinstance(codes, np.ndarray)
        sample = self.codes if on_host else self._copies(self.codes, codes.device)
        sizes, which = arange(1, codes) + sample.shape[2], arange(len(codes), codes) * 0
        distances = nearest(sample, sizes, which, codes, NEIGHBOURS)[:, -1] ** 0.5
        return np.log1p(distances) if on_host else distances.log1p()

    def fit(self, history: History) -> None:
        self.features.update(history.moments)
        self.networks.start()
        ages = self.context.rng.choice(len(history.memory), min(SAMPLE, len(history.memory)), replace=False)
        codes = self.networks.encoder(self.features.next_obs(history.transitions(history.memory.take(ages))))
        self.codes, self._copies = np.ascontiguousarray(codes.T)[None], DeviceCopies()
