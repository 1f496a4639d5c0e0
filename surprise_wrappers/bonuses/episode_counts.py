"""How often each env has been in each cell during its episode."""

from surprise_wrappers.bonuses.cells import Cells
from surprise_wrappers.bonuses.episode_visits import EpisodeVisits
from surprise_wrappers.bonuses.episodic import EpisodicBonus
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.history import History
from surprise_wrappers.support.arrays import Array
from surprise_wrappers.support.state import Stateful


class EpisodeCounts(Stateful):
    """Real-valued observations are never met twice, so it counts the cells that novelty does, with no model."""

    saved = "cells", "visits"

    def __init__(self, obs_width: int, num_envs: int) -> None:
        self.cells, self.visits = Cells(obs_width), EpisodeVisits(num_envs)

    def earlier_visits(self, batch: Transitions) -> tuple[Array, Array]:
        """To the cell of each s', and the keys of those cells."""
        keys = self.cells.keys(batch)
        return keys * 0 if batch.env_indices is None else self.visits.count(batch.env_indices, keys), keys

    def add(self, batch: Transitions, keys: Array) -> None:
        self.visits.add(batch.env_indices, keys, keys == keys if batch.valid is None else batch.valid)

    def clear(self, ended: Array) -> None:
        self.visits.clear(ended)

    def fit(self, history: History) -> None:
        self.cells.update(history, None)
        self.visits.tighten()


class CountingBonus(EpisodicBonus):
    """An episodic bonus whose memory is the counts. It goes before the base class that makes the networks."""

    saved = (*EpisodicBonus.saved, "episodes")

    def setup(self) -> None:
        super().setup()
        self.episodes = EpisodeCounts(self.context.layout.obs_width, self.context.num_envs)

    def fit(self, history: History) -> None:
        super().fit(history)
        self.episodes.fit(history)
