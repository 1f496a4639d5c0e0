"""Singh, Barto and Chentanez 2004: the option learner's reward, for any agent."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from surprise_wrappers.bonuses.base import StandaloneBonus
from surprise_wrappers.config import Settings
from surprise_wrappers.skills.repertoire import UNSEEN, Repertoire, event_names, events_in, refuse_large
from surprise_wrappers.transitions import Layout, Transitions


def _events(batch: Transitions) -> Iterator[Any]:
    assert batch.env_indices is not None
    for env, done in zip(batch.env_indices.tolist(), batch.dones, strict=True):
        if not isinstance(batch.infos, Mapping):
            yield events_in(batch.infos[env])
        else:  # a Gymnasium vector env's, which has the new episode's info if it has already reset the env
            yield events_in(batch.infos.get("final_info", batch.infos) if done else batch.infos)[env]


class SalientEvent(StandaloneBonus):
    """Learns an option for each event from the agent's own steps, and pays for the events that it did not predict."""

    def __init__(self, settings: Settings, layout: Layout) -> None:
        if layout.is_real().any():
            raise ValueError(
                "bonus='salient_event' learns in tables, so it needs Discrete, MultiDiscrete or MultiBinary "
                "observations and actions. obs_keys can leave other parts of the observation out."
            )
        refuse_large(layout.obs_classes, layout.action_classes)
        self.repertoire = Repertoire(actions := math.prod(layout.action_classes), settings.max_memory)
        self._mask, self._action_classes = np.ones(actions, bool), layout.action_classes

    def score(self, batch: Transitions) -> np.ndarray:
        repertoire, values = self.repertoire, np.zeros(len(batch), np.float32)
        for i, events in enumerate(_events(batch)):
            for event in event_names(events):
                values[i] += repertoire.surprise(event, repertoire.rows.get(tuple(batch.obs[i].tolist()), UNSEEN))
        return values

    def observe(self, batch: Transitions) -> None:
        """The task's reward is left out, so that each option is the shortest way to its event."""
        repertoire, layout = self.repertoire, batch.layout
        for row, events in zip(batch.rows.astype(int).tolist(), _events(batch), strict=True):
            obs, action = row[: layout.obs_width], 0
            after = tuple(map(int.__add__, obs, row[layout.change_start :]))
            for classes, index in zip(self._action_classes, row[layout.obs_width :], strict=False):
                if not 0 <= index < classes:
                    raise ValueError(f"An action's entry is {index}, which is outside the env's action space.")
                action = action * classes + index
            states = repertoire.row(tuple(obs)), repertoire.row(after)
            repertoire.learn(self._mask, states[0], action, 0.0, 0.0, states[1], False, event_names(events))

    def arrays(self) -> dict[str, np.ndarray]:
        return self.repertoire.arrays()

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.repertoire.restore(arrays)
