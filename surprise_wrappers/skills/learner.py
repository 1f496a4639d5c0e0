"""The option learner as users see it."""

import math
import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate
from pydantic import Field
from rich.progress import track

from surprise_wrappers.skills.discrete import describe, key_of, members, rebuild, sizes
from surprise_wrappers.skills.repertoire import (
    ALPHA,
    GAMMA,
    MOST_STATES,
    TAU,
    UNSEEN,
    Repertoire,
    refuse_large,
)
from surprise_wrappers.skills.walk import Events, Walk
from surprise_wrappers.support.archive import Format, Header, write_atomically
from surprise_wrappers.support.parsing import CheckedOptions, Count, Real, Share, Whole, suggestion
from surprise_wrappers.support.state import require

FORMAT = Format("surprise-wrappers skills", 1, "OptionLearner.save")
CHUNK = 4096  # steps whose random numbers are drawn together


class LearnerSettings(CheckedOptions, frozen=True):
    """docs/skills.md says what each one does."""

    learning_rate: Annotated[Share, Field(gt=0)] = ALPHA
    gamma: Annotated[Real, Field(gt=0, lt=1)] = GAMMA
    epsilon: Share = 0.25
    skill_epsilon: Share = 0.15
    tau: Annotated[Real, Field(ge=0)] = TAU
    initial_value: Real = 1.0
    max_memory: Count = 2**28
    seed: Whole | None = None


class Occurrence(NamedTuple):
    step: int
    event: str
    reward: float  # the intrinsic one
    during: str  # the skill that was running, or ""


class Skill(NamedTuple):
    created_at: int
    occurrences: int
    last_reward: float
    initiation_states: int
    calls: dict[str, int]  # for how many steps of learning it deferred to each other skill


class Outcome(NamedTuple):
    succeeded: bool
    steps: int
    obs: Any
    events: tuple[str, ...]


def _cap(header: Header) -> int:
    """The bytes that a file's arrays may take: its tables, their flags, and its list of states."""
    entries = list(sizes(rebuild(header["spaces"][0])))
    states = int(min(math.prod(entries), MOST_STATES))
    return LearnerSettings.parse(header["settings"]).max_memory * 9 // 8 + 8 * states * len(entries) + 2**20


class OptionLearner:
    """Is paid for the salient events that it failed to predict, and keeps each as a skill. See docs/skills.md.

    ```pycon
    >>> learner = OptionLearner(gym.make("surprise/Playroom-v0"), seed=0).learn(20_000)
    >>> learner.run_skill("light_on").succeeded
    True

    ```
    """

    def __init__(self, env: gym.Env | str, events: Events | None = None, **options: Any) -> None:
        env = gym.make(env) if isinstance(env, str) else env
        if not isinstance(env, gym.Env):
            raise TypeError(f"OptionLearner takes one Gymnasium env or its id, but got {env!r}.")
        self._set_up(env.observation_space, env.action_space, options)
        self.set_env(env, events)

    def _set_up(self, observation_space: gym.Space, action_space: gym.Space, options: dict[str, Any]) -> None:
        self.settings = settings = LearnerSettings.parse(options)
        refuse_large(sizes(observation_space), sizes(action_space))
        self.observation_space, self.action_space = observation_space, action_space
        self._actions = members(action_space)
        shape = len(self._actions), len(list(sizes(observation_space)))
        self.repertoire = Repertoire(
            *shape, settings.max_memory, settings.learning_rate, settings.gamma, settings.initial_value
        )
        self._rng = np.random.default_rng(settings.seed)
        self._walk: Walk | None = None
        self._events: Events | None = None
        self.num_timesteps = 0
        self.history: list[Occurrence] = []

    def _walk_in(self, env: gym.Env) -> Walk:
        for ours, theirs in [(self.observation_space, env.observation_space), (self.action_space, env.action_space)]:
            if describe(ours) != describe(theirs):
                raise ValueError(f"The skills were learned on {ours}, but this env has {theirs}.")
        return Walk(env, self._actions, self._events, int(self._rng.integers(2**31)))

    def _own_walk(self) -> Walk:
        if self._walk is None:
            raise ValueError("This learner was loaded without an env. Pass one to load, or call set_env.")
        return self._walk

    def set_env(self, env: gym.Env, events: Events | None = None) -> None:
        """Go on in another env with the same spaces. Without ``events``, the earlier function stays."""
        self._events = events or self._events
        self._walk = self._walk_in(env)

    def start_task(self, env: gym.Env, **options: Any) -> Self:
        """Keep the skills, and learn anew what is worth doing. ``tau`` and ``initial_value`` are now 0 unless given."""
        fixed = options.keys() & {"gamma", "seed", "max_memory"}
        if fixed:
            raise ValueError(f"{fixed.pop()} cannot change once skills have been learned.")
        settings = LearnerSettings.parse({**self.settings.model_dump(), "tau": 0, "initial_value": 0, **options})
        self.set_env(env)
        self.settings, repertoire = settings, self.repertoire
        repertoire.alpha, repertoire.initial_value = settings.learning_rate, settings.initial_value
        repertoire.forget_rewards()
        repertoire.adopt(repertoire.tables)
        return self

    def learn(self, total_timesteps: int, progress_bar: bool = False) -> Self:
        """Take so many more steps, from where the env stands."""
        if not (total_timesteps >= 0 and float(total_timesteps).is_integer()):
            raise ValueError(f"total_timesteps must be a whole number, got {total_timesteps!r}.")
        walk, total = self._own_walk(), int(total_timesteps)
        starts = range(0, total, CHUNK)
        for start in track(starts, "Learning") if progress_bar else starts:
            self._learn_for(walk, min(CHUNK, total - start))
        return self

    def _learn_for(self, walk: Walk, steps: int) -> None:
        repertoire, settings = self.repertoire, self.settings
        chances = settings.epsilon, settings.skill_epsilon, 1 - settings.gamma
        for draws in self._rng.random((steps, 4)):
            if walk.over:
                walk.reset()
            state, mask = repertoire.row(walk.key), walk.mask
            action, walk.running = repertoire.act(mask, draws, state, walk.running, *chances, True)
            reward, terminated, events = walk.step(action)
            after, bonus = repertoire.row(walk.key), 0.0
            self.num_timesteps += 1
            for event in events:
                bonus += (paid := settings.tau * repertoire.surprise(event, state))
                self.history.append(
                    Occurrence(self.num_timesteps, event, paid, ["", *repertoire.options][walk.running])
                )
            repertoire.learn(mask, state, action, reward, bonus, after, terminated, events)

    @property
    def skills(self) -> dict[str, Skill]:
        """By name, in the order of their creation."""
        options, tables = self.repertoire.options, self.repertoire.tables
        first, last = ({each.event: each for each in order} for order in (reversed(self.history), self.history))
        counts = Counter(each.event for each in self.history)
        return {
            name: Skill(
                first[name].step,
                counts[name],
                last[name].reward,
                int(tables.allowed[:, self.repertoire.actions + option].sum()),
                {other: steps for other, callee in options.items() if (steps := int(tables.calls[option, callee]))},
            )
            for name, option in options.items()
        }

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, np.ndarray]:
        """An action for one observation or a batch. Pass ``state`` back, so that a skill runs to its end.

        Without ``action_masks``, it goes by the actions that were last available on that observation.
        """
        space, repertoire = self.observation_space, self.repertoire
        count = max(len(key_of(observation)) // len(key_of(create_empty_array(space))), 1)
        single = observation in space
        if not single and observation not in (batch := batch_space(space, count)):
            raise ValueError(f"{observation!r} is neither in {space} nor a batch of such observations.")
        running = np.zeros(count, int) if state is None else np.array(state, int).reshape(count)
        running[np.flatnonzero(episode_start)] = 0
        slip, chosen = self.settings.skill_epsilon, []
        chances = (0.0, 0.0, 0.0) if deterministic else (slip, slip, 1 - self.settings.gamma)
        for i, obs in enumerate([observation] if single else iterate(batch, observation)):
            row = repertoire.rows.get(key_of(obs), UNSEEN)
            mask = (
                repertoire.tables.allowed[row, : repertoire.actions]
                if action_masks is None
                else np.array(action_masks, bool).reshape(count, repertoire.actions)[i]
            )
            draws = np.zeros(4) if deterministic else self._rng.random(4)
            option = range(len(repertoire.options) + 1)[running[i]]
            action, running[i] = repertoire.act(mask, draws, row, option, *chances, False)
            chosen.append(self._actions[action])
        if single:
            return chosen[0], running
        out: Any = create_empty_array(self.action_space, count)
        return concatenate(self.action_space, chosen, out), running

    def run_skill(
        self, name: str, max_steps: int = 1000, env: gym.Env | None = None, **reset_arguments: Any
    ) -> Outcome:
        """Follow a skill until it ends, and learn nothing.

        It starts where the learner's env stands, or in ``env`` after a reset with ``reset_arguments``.
        """
        repertoire = self.repertoire
        if name not in repertoire.options:
            raise ValueError(f"There is no skill {name!r} yet. {suggestion(str(name), repertoire.options)}")
        walk = self._own_walk() if env is None else self._walk_in(env)
        if walk.over or reset_arguments:
            walk.reset(**reset_arguments)
        option, seen, steps, ended = repertoire.options[name], list[str](), 0, False
        row = repertoire.rows.get(walk.key, UNSEEN)
        while steps < max_steps and not (ended or walk.over):
            draws, slip = self._rng.random(4), self.settings.skill_epsilon
            action, _ = repertoire.act(walk.mask, draws, row, option, 0.0, slip, 0.0, False)
            seen += walk.step(action)[2]
            row, steps = repertoire.rows.get(walk.key, UNSEEN), steps + 1
            ended = name in seen or bool(repertoire.tables.ends[row, option])
        walk.running = 0
        return Outcome(ended, steps, walk.obs, tuple(seen))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything but the env and the events function to exactly this path."""
        header = {
            "settings": self.settings.model_dump(),
            "spaces": [describe(self.observation_space), describe(self.action_space)],
            "num_timesteps": self.num_timesteps,
            "rng": self._rng.bit_generator.state,
            "history": self.history,
        }
        write_atomically(path, lambda file: FORMAT.write(file, header, self.repertoire.state_dict()))

    @classmethod
    def load(cls, path: str | os.PathLike[str], env: gym.Env | None = None, events: Events | None = None) -> Self:
        """Without an env it can only predict and list its skills."""
        self = cls.__new__(cls)
        with Path(path).expanduser().open("rb") as file, FORMAT.reading(file, str(path), _cap) as (header, arrays):
            observation_space, action_space = map(rebuild, header["spaces"])
            self._set_up(observation_space, action_space, header["settings"])
            self.repertoire.load_state_dict(arrays)
            self.num_timesteps, self._rng.bit_generator.state = int(header["num_timesteps"]), header["rng"]
            self.history, self._events = [Occurrence(*each) for each in header["history"]], events
            events_seen = {each.event for each in self.history}
            require(events_seen >= self.repertoire.options.keys(), "a skill's event never occurred")
        if env is not None:
            self.set_env(env)
        return self
