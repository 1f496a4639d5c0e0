"""The options so far, in tables that grow as states and events turn up."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from surprise_wrappers.internals import bind
from surprise_wrappers.skills import rules
from surprise_wrappers.skills.rules import Tables
from surprise_wrappers.support.archive import require_finite
from surprise_wrappers.support.state import checked, require

ALPHA, GAMMA, TAU = 0.05, 0.95, 1.0
MOST_STATES, MOST_ACTIONS = 1_000_000, 1_000
MOST_SKILLS = 62  # a chain of calls is a mask of bits
UNSEEN = 0  # the row of every state that has not been learned from

Key = tuple[int, ...]  # an observation's entries

_BY_STATE = "allowed", "ends", "values", "worth", "rewards", "arrivals"


def refuse_large(states: Iterable[float], actions: Iterable[float]) -> None:
    """Each argument holds the number of values that each entry of its space can take."""
    for kind, sizes, limit in [("states", states, MOST_STATES), ("actions", actions, MOST_ACTIONS)]:
        if (digits := sum(map(math.log10, sizes))) > math.log10(limit) + 1e-9:
            raise ValueError(
                f"Skills are learned in tables of up to {limit:,} {kind}, but this env has about "
                f"{10 ** (digits % 1):.1f}e{int(digits)}. Wrap it so that it has fewer."
            )


def event_names(events: Any) -> Sequence[str]:
    """One name, or None, is taken for what it means."""
    if isinstance(events, str):
        return (events,)
    if not events:
        return ()
    if isinstance(events, Iterable) and not isinstance(events, Mapping):
        names = sorted(events, key=str) if isinstance(events, set | frozenset) else list(events)
        if all(isinstance(name, str) for name in names):
            return list(dict.fromkeys(names))
    raise ValueError(f"Salient events must be names, as in ('door_opened',), but got {events!r}.")


def events_in(info: Mapping[str, Any]) -> Any:
    if "salient_events" not in info:
        raise ValueError(
            "The env names no salient events. Put a tuple of names, which may be empty, in every step's "
            "info['salient_events']. OptionLearner also takes a function, as events=."
        )
    return info["salient_events"]


class Repertoire:
    """``surprise`` and ``act`` only read the tables, and ``learn`` writes them."""

    def __init__(
        self,
        actions: int,
        state_width: int,
        max_memory: int,
        alpha: float = ALPHA,
        gamma: float = GAMMA,
        initial_value: float = 0,
    ) -> None:
        self.actions, self.state_width, self.max_memory = actions, state_width, max_memory
        self.alpha, self.gamma, self.initial_value = alpha, gamma, initial_value
        self.rows: dict[Key, int] = {}
        self.options: dict[str, int] = {}
        self.tables = Tables(
            allowed=np.zeros((0, actions + 1), bool),
            ends=np.zeros((0, 1), bool),
            values=np.zeros((0, 1, actions + 1)),
            worth=np.zeros((0, 1)),
            rewards=np.zeros((0, 1)),
            arrivals=np.zeros((0, 0)),
            endings=np.zeros(0, np.int64),
            first_ending=np.zeros(2, np.int64),
            calls=np.zeros((1, 1), np.int64),
        )
        self._add_rows(64)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("act", "_learn")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.adopt(self.tables)

    def adopt(self, tables: Tables) -> None:
        """Call it whenever an array, alpha or gamma has been replaced."""
        self.tables, mask = tables, np.ones(self.actions, bool)
        self.act = bind(rules.act, tables, later=(mask, np.zeros(4), 0, 0, 0.0, 0.0, 0.0, False))
        self._learn = bind(
            rules.learn, tables, float(self.alpha), float(self.gamma), later=(mask, 0, 0, 0.0, 0.0, 0, False)
        )

    def _make_room(self, rows: int, policies: int, endings: int) -> None:
        if (size := 8 * rows * (policies * (self.actions + policies + 3) + endings)) > self.max_memory:
            raise ValueError(
                f"With {len(self.rows):,} states, {len(self.options)} skills and {endings:,} states that end one, the "
                f"tables need {size:,} bytes, but max_memory is {self.max_memory:,}. Raise it, or name fewer events."
            )

    def _add_rows(self, count: int) -> None:
        t = self.tables
        self._make_room(len(t.ends) + count, t.ends.shape[1], len(t.endings))
        old = {name: getattr(t, name) for name in _BY_STATE}
        t = t._replace(
            **{name: np.concatenate([a, np.zeros((count, *a.shape[1:]), a.dtype)]) for name, a in old.items()}
        )
        t.allowed[-count:, : self.actions] = True
        t.values[-count:, 0, : self.actions] = t.worth[-count:, 0] = self.initial_value
        self.adopt(t)

    def row(self, key: Key) -> int:
        """The state's row, which is new if it has none."""
        if not (row := self.rows.get(key, UNSEEN)):
            if (row := len(self.rows) + 1) == len(self.tables.ends):
                self._add_rows(row // 2)
            self.rows[key] = row
        return row

    def _add_option(self, name: str) -> None:
        if len(self.options) == MOST_SKILLS:
            raise ValueError(
                f"{name!r} would be skill {MOST_SKILLS + 1}, but the most is {MOST_SKILLS}. Name fewer events."
            )
        t = self.tables
        self._make_room(len(t.ends), t.ends.shape[1] + 1, len(t.endings) + 1)
        old = {field: getattr(t, field) for field in _BY_STATE if field != "arrivals"}
        wider = {field: np.pad(a, [(0, 0)] + [(0, 1)] * (a.ndim - 1)) for field, a in old.items()}
        self.adopt(
            t._replace(**wider, first_ending=np.pad(t.first_ending, (0, 1), "edge"), calls=np.pad(t.calls, (0, 1)))
        )
        self.options[str(name)] = len(self.options) + 1

    def _add_ending(self, option: int, state: int) -> None:
        t = self.tables
        self._make_room(len(t.ends), t.ends.shape[1], len(t.endings) + 1)
        k = t.first_ending[option + 1]
        t = t._replace(arrivals=np.insert(t.arrivals, k, 0, 1), endings=np.insert(t.endings, k, state))
        t.first_ending[option + 1 :] += 1
        t.ends[state, option], t.worth[state, option] = True, 1
        self.adopt(t)

    def surprise(self, name: str, state: int) -> float:
        """1 less the chance that the event's option, by its model, ends at once from this state.

        The model is discounted. Without the division, even a certain event would be paid for ever.
        """
        t, option = self.tables, self.options.get(name, 0)
        first, last = t.first_ending[option : option + 2].tolist()
        return max(1 - sum(t.arrivals[state, first:last].tolist()) / self.gamma, 0.0)

    def learn(
        self,
        mask: np.ndarray,
        state: int,
        action: int,
        reward: float,
        bonus: float,
        after: int,
        terminated: bool,
        events: Sequence[str],
    ) -> None:
        for name in events:
            if name not in self.options:
                self._add_option(name)
            if not self.tables.ends[after, option := self.options[name]]:
                self._add_ending(option, after)
            self.tables.allowed[state, self.actions + option] = True
        self._learn(mask, state, action, reward, bonus, after, terminated)

    def forget_rewards(self) -> None:
        """Keep the options and where they lead, and drop what the behaviour and the models know of rewards."""
        t = self.tables
        t.values[:, 0] = t.rewards[:] = 0
        t.values[:, 0, : self.actions] = t.worth[:, 0] = self.initial_value

    def state_dict(self) -> dict[str, np.ndarray]:
        return {
            **self.tables._asdict(),
            "states": np.array(list(self.rows)),
            "skills": np.array(list(self.options), str),
        }

    def load_state_dict(self, arrays: Mapping[str, np.ndarray]) -> None:
        """The compiled rules check no index, so every shape and every index in the tables is checked here."""
        empty = {name: table[(slice(0),) * table.ndim] for name, table in self.tables._asdict().items()}
        tables = Tables(*(checked(name, arrays[name], like) for name, like in empty.items()))
        states, skills = arrays["states"], arrays["skills"]
        rows, policies, endings = len(tables.ends), len(skills) + 1, len(tables.endings)
        choices = self.actions + policies
        shapes = {
            "allowed": (rows, choices),
            "values": (rows, policies, choices),
            **dict.fromkeys(["ends", "worth", "rewards"], (rows, policies)),
            "arrivals": (rows, endings),
            "first_ending": (policies + 1,),
            "calls": (policies, policies),
            "states": (len(states), self.state_width) if len(states) else (0,),
            "skills": (len(set(skills.ravel().tolist())),),
        }
        for name, shape in shapes.items():
            require(
                arrays[name].shape == shape, f"{name} has the shape {arrays[name].shape}, where {shape} is expected"
            )
        require_finite({**tables._asdict(), "states": states})
        known = {tuple(key): row for row, key in enumerate(states.tolist(), 1)}
        require(len(known) == len(states) < rows and rows > 1, "its states do not fit its tables")
        require(skills.dtype.kind == "U" and len(skills) <= MOST_SKILLS, "its skills are not a list of names")
        require(((tables.endings >= 0) & (tables.endings <= len(known))).all(), "a skill ends in no state")
        first = tables.first_ending
        require(
            first[0] == first[1] == 0 and first[-1] == endings and (np.diff(first) >= 0).all(), "its endings overlap"
        )
        self.rows, self.options = known, {name: option for option, name in enumerate(skills.tolist(), 1)}
        self.adopt(tables)
