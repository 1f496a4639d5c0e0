"""Singh, Barto and Chentanez 2004: the option learner's reward, for any agent."""

import math
from collections.abc import Sequence

import numpy as np

from surprise_wrappers.bonuses.base import Bonus
from surprise_wrappers.encoding.transitions import Transitions
from surprise_wrappers.models.budget import memory_cap
from surprise_wrappers.options import Settings
from surprise_wrappers.skills.repertoire import UNSEEN, Repertoire, event_names, events_in, refuse_large

_USED_OPTIONS = {"bonus", "eta", "extrinsic_weight", "success", "obs_keys", "max_memory", "device", "seed"}


def _events(batch: Transitions) -> list[Sequence[str]]:
    if batch.env_indices is None:
        raise ValueError("bonus='salient_event' reads each step's info, so it can be paid by step but not by score.")
    return [event_names(events_in(batch.info(row))) for row in range(len(batch))]


class SalientEvent(Bonus):
    """Learns an option for each event from the agent's own steps, and pays for the events that it did not predict."""

    centred = uses_memory = protected = False
    saved, default_eta, episodic = ("repertoire",), 1.0, True

    def setup(self) -> None:
        context, layout = self.context, self.context.layout
        if layout.is_real().any():
            raise ValueError(
                "bonus='salient_event' learns in tables, so it needs Discrete, MultiDiscrete or MultiBinary "
                "observations and actions. obs_keys can leave other parts of the observation out."
            )
        refuse_large(layout.obs_classes, layout.action_classes)
        actions = math.prod(layout.action_classes)
        self.repertoire = Repertoire(actions, layout.obs_width, memory_cap(context.settings, context.num_envs))
        self._mask, self._action_classes = np.ones(actions, bool), layout.action_classes

    def score(self, batch: Transitions) -> np.ndarray:
        repertoire, values = self.repertoire, np.zeros(len(batch), np.float32)
        for i, events in enumerate(_events(batch)):
            for event in events:
                values[i] += repertoire.surprise(event, repertoire.rows.get(tuple(batch.obs[i].tolist()), UNSEEN))
        return values

    def learn(self, batch: Transitions) -> None:
        """The task's reward is left out, so that each option is the shortest way to its event."""
        repertoire, layout = self.repertoire, batch.layout
        for row, events in zip(batch.rows.astype(int).tolist(), _events(batch), strict=True):
            obs, action = row[: layout.obs_width], 0
            after = tuple(map(int.__add__, obs, row[layout.change_start :], strict=True))
            for classes, index in zip(self._action_classes, row[layout.obs_width :], strict=False):
                if not 0 <= index < classes:
                    raise ValueError(f"An action's entry is {index}, which is outside the env's action space.")
                action = action * classes + index
            states = repertoire.row(tuple(obs)), repertoire.row(after)
            repertoire.learn(self._mask, states[0], action, 0.0, 0.0, states[1], False, events)

    def unused_options(self) -> set[str]:
        return Settings.model_fields.keys() - _USED_OPTIONS
