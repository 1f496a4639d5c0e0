"""The Playroom experiment of Singh, Barto and Chentanez 2004: free play, then a task. docs/skills.md has the method."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import pandas as pd
from rich.progress import track
from surprise_envs.playroom import EVENTS

from surprise_wrappers.experiments import playroom_plots
from surprise_wrappers.skills.learner import OptionLearner

PLAYROOM, TASK = "surprise/Playroom-v0", "surprise/PlayroomMonkey-v0"
TRIALS, TRIAL_STEPS, MASTERY = 20, 200, 0.8  # a skill is mastered once this share of its trials succeeds
CRIES, WINDOW = 20, 4_000  # the task is learned once so many cries come within so many steps
TASK_STEPS = 2_000_000  # the most that a learner gets
MOST_STEPS, MOST_SEEDS = 100_000_000, 1_000

# The best of the same grid for each, from benchmarks/learning/playroom_tuning.py.
AFTER_PLAY: dict[str, Any] = {"learning_rate": 0.1, "epsilon": 0.25, "initial_value": 0}
FLAT: dict[str, Any] = {"learning_rate": 0.3, "gamma": 0.99, "epsilon": 0.1, "initial_value": 0.01}
ABLATIONS: dict[str, dict[str, Any]] = {"no intrinsic reward": {"tau": 0}, "no optimism": {"initial_value": 0}}


class Tables(NamedTuple):
    """Each has a column for the seed."""

    trials: pd.DataFrame  # step, skill, success, occurrences, arm
    events: pd.DataFrame  # step, event, reward, during
    calls: pd.DataFrame  # caller, callee, steps
    cries: pd.DataFrame  # learner, step, learned


class _Cries(gym.Wrapper):
    def __init__(self) -> None:
        super().__init__(gym.make(TASK))
        self.now, self.steps = 0, list[int]()

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.now += 1
        if result[1]:
            self.steps.append(self.now)
        return result

    def learned_at(self) -> float:
        return next((b for a, b in zip(self.steps, self.steps[CRIES - 1 :], strict=False) if b - a < WINDOW), math.inf)


def learn_task(player: OptionLearner | None, seed: int, options: dict[str, Any], limit: int = TASK_STEPS) -> _Cries:
    """With no player's skills to start from, it is flat Q-learning: the same learner, told of no event."""
    env = _Cries()
    learner = player.start_task(env, **options) if player else OptionLearner(env, lambda *_: (), seed=seed, **options)
    while env.now < limit and env.learned_at() == math.inf:
        learner.learn(WINDOW)
    return env


def _success(learner: OptionLearner, skill: str, env: gym.Env) -> float:
    """From the starting room, but with the light or the music on if that is what the skill turns off."""
    if skill not in learner.repertoire.options:
        return 0.0
    start = {"light": skill == "light_off", "music": skill == "music_off"}
    return (
        sum(skill in learner.run_skill(skill, TRIAL_STEPS, env, options=start).events for _ in range(TRIALS)) / TRIALS
    )


def _play(steps: int, seed: int, options: dict[str, Any]) -> tuple[OptionLearner, pd.DataFrame]:
    learner, env, rows = OptionLearner(PLAYROOM, seed=seed, **options), gym.make(PLAYROOM), []
    for step in np.unique(np.geomspace(min(500, steps), steps, 25).round().astype(int)):
        skills = learner.learn(step - learner.num_timesteps).skills
        rows += [
            (step, name, _success(learner, name, env), skills[name].occurrences if name in skills else 0)
            for name in EVENTS
        ]
    return learner, pd.DataFrame(rows, columns=["step", "skill", "success", "occurrences"])


def _one_seed(steps: int, seed: int) -> Tables:
    plays = {arm: _play(steps, seed, options) for arm, options in {"full": {}, **ABLATIONS}.items()}
    player = plays["full"][0]
    trials = pd.concat(table.assign(arm=arm) for arm, (_, table) in plays.items())
    events = pd.DataFrame(player.history, columns=["step", "event", "reward", "during"])
    calls = [(name, *call) for name, skill in player.skills.items() for call in skill.calls.items()]
    tasks = {"after play": learn_task(player, seed, AFTER_PLAY), "flat": learn_task(None, seed, FLAT)}
    cries = [(name, step, step == env.learned_at()) for name, env in tasks.items() for step in env.steps]
    tables = (
        trials,
        events,
        pd.DataFrame(calls, columns=["caller", "callee", "steps"]),
        pd.DataFrame(cries, columns=["learner", "step", "learned"]),
    )
    return Tables(*(table.assign(seed=seed) for table in tables))


def _summary(tables: Tables, seeds: range) -> pd.DataFrame:
    """One row a seed. What never happened is infinite."""
    trials, cries, events = tables.trials, tables.cries, tables.events
    mastered = trials[trials["success"] >= MASTERY].groupby(["arm", "skill", "seed"]).first().reset_index()
    last = trials[trials["step"] == trials["step"].max()]

    def column(table: pd.DataFrame, value: str, **where: Any) -> pd.Series:
        chosen = table[(table[list(where)] == pd.Series(where)).all(axis=1)]
        return chosen.groupby("seed")[value].first().reindex(seeds).astype(float).fillna(math.inf)

    columns = {}
    for name in EVENTS:
        columns[f"{name} first occurs"] = column(events, "step", event=name)
        columns[f"{name} mastered at"] = column(mastered, "step", arm="full", skill=name)
        columns[f"{name} occurrences to master"] = column(mastered, "occurrences", arm="full", skill=name)
        columns[f"{name} final success"] = column(last, "success", arm="full", skill=name)
    for arm in ABLATIONS:
        columns[f"monkey mastered at, {arm}"] = column(mastered, "step", arm=arm, skill="monkey")
    for learner in ("after play", "flat"):
        columns[f"task learned at, {learner}"] = column(cries, "step", learner=learner, learned=True)
    return pd.DataFrame(columns).rename_axis("seed")


def playroom(steps: int, seeds: range, out: Path) -> pd.DataFrame:
    """Write seeds.csv and the figures into ``out``, and return each measure's median and range over the seeds."""
    if not (1 <= steps <= MOST_STEPS and 1 <= len(seeds) <= MOST_SEEDS and seeds.start >= 0):
        raise ValueError(f"Give 1 to {MOST_STEPS:,} steps and 1 to {MOST_SEEDS:,} seeds, none of them negative.")
    out.mkdir(parents=True, exist_ok=True)
    runs = [_one_seed(steps, seed) for seed in track(seeds, "Playing")]
    tables = Tables(*(pd.concat(parts, ignore_index=True) for parts in zip(*runs, strict=True)))
    summary = _summary(tables, seeds)
    summary.to_csv(out / "seeds.csv", float_format="%.10g")
    for name, figure in playroom_plots.figures(*tables, summary, steps).items():
        figure.savefig(out / f"{name}.png")
    return summary.agg(["median", "min", "max"]).T
