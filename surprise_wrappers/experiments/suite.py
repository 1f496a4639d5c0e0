"""The tasks that ``bench`` runs, and the agents that it runs them with. docs/suite.md describes both."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import gymnasium as gym
from gymnasium import spaces
from gymnasium.envs.registration import find_highest_version
from surprise_envs.habits import HABITS

from surprise_wrappers.support.parsing import suggestion
from zoo_configs.table import SWINGUP, Entry, entry_for

FLATTEN = "gymnasium.wrappers.FlattenObservation"


@dataclass(frozen=True)
class Task:
    """A budget or an anchor never changes, so that scores compare between versions."""

    env: str
    family: str
    steps: int = 250_000
    anchors: tuple[float, float] | None = (0, 1)  # the returns that score 0 and 1; None to score the rate of success
    gamma: float = 0.99
    groups: tuple[str, ...] = ("suite",)
    needs: str | None = None  # a module of the suite extra
    view: tuple[str, ...] = ()  # the wrappers that make its observation

    @property
    def name(self) -> str:
        return self.env.rpartition(":")[2].rpartition("/")[2]

    @property
    def installed(self) -> bool:
        return self.needs is None or find_spec(self.needs) is not None

    def suits(self, agent: str) -> bool:
        if not self.installed or agent not in OFF_POLICY:
            return self.installed
        with gym.make(self.env) as env:
            actions = env.action_space
        return isinstance(actions, OFF_POLICY[agent])

    def score(self, final_return: float, success_rate: float) -> float:
        if self.anchors is None:
            return success_rate
        nothing, good = self.anchors
        return min(max((final_return - nothing) / (good - nothing), 0.0), 1.0)


def rewarded(reward: float, terminated: bool, info: dict[str, Any]) -> bool:
    """Success in the tasks that are scored by its rate."""
    return terminated and reward > 0


def _ours(name: str, family: str, *args: Any, **kwargs: Any) -> Task:
    return Task(f"surprise/{name}-v0", family, *args, **kwargs)


def _small(name: str, family: str, *args: Any) -> Task:
    return _ours(name, family, *args, groups=("suite", "small"))


def _aside(name: str, family: str, *args: Any) -> Task:
    return _ours(name, family, *args, groups=("set-aside",))


def _minigrid(name: str, family: str, steps: int) -> Task:
    view = "minigrid.wrappers.ImgObsWrapper", FLATTEN
    return Task(f"minigrid:MiniGrid-{name}-v0", family, steps, None, needs="minigrid", view=view)


TASKS = (
    _small("SparseMountainCar", "momentum", 150_000),
    _ours("SparseCartpoleSwingup", "momentum", 1_000_000, (0, 400), 0.995),
    _small("SparsePendulum", "momentum", 200_000, (0, 15)),
    Task("MountainCar-v0", "momentum", anchors=(-200, -110)),
    Task("MountainCarContinuous-v0", "momentum", anchors=(0, 93)),
    _ours("SparseHalfCheetah", "travel", 1_000_000, (0, 300), 0.995, needs="mujoco"),
    _ours("SparseSwimmer", "travel", 1_000_000, (0, 300), 0.999, needs="mujoco"),
    _small("SMaze", "mazes"),
    _ours("GoalMaze", "mazes", 400_000, (0, 250)),
    Task(
        "gymnasium_robotics:PointMaze_Large-v3", "mazes", 300_000, (0, 250), needs="gymnasium_robotics", view=(FLATTEN,)
    ),
    _small("Puck", "objects", 300_000),
    _ours("TwoBoxes", "objects"),
    _ours("ArmButtons", "objects"),
    _minigrid("DoorKey-8x8", "layouts", 250_000),
    _minigrid("DoorKey-16x16", "layouts", 750_000),
    _minigrid("MultiRoom-N6", "layouts", 600_000),
    _minigrid("KeyCorridorS3R3", "layouts", 400_000),
    _small("DeepSea", "sequences", 200_000, (0, 0.99)),
    _small("Hanoi", "sequences", 200_000),
    _ours("Lock", "sequences"),
    _small("Decoy", "misleading", 250_000, (0.1, 1)),
    _small("Stages", "misleading", 300_000, (0, 1.2)),
    Task(f"Taxi-v{find_highest_version(None, 'Taxi')}", "misleading", 500_000, None),
    _ours("NoisyTV", "noise", 150_000),
    _small("NoisyRooms", "noise"),
    _small("CrowdedRooms", "noise"),
    Task("FrozenLake8x8-v1", "noise", 500_000, (0, 0.85)),
    _small("EntangledMaze", "entangled"),
    _small("Lava", "death"),
    _ours("NarrowPath", "death"),
    _minigrid("LavaCrossingS9N2", "death", 700_000),
    _ours("PixelMaze", "pixels"),
    _ours("PixelPuck", "pixels"),
    Task("CartPole-v1", "no-harm", anchors=(20, 500)),
    Task("Pendulum-v1", "no-harm", anchors=(-1200, -170), gamma=0.9),
    Task("HalfCheetah-v5", "no-harm", 500_000, (-300, 1200), needs="mujoco"),
    _aside("Orbit", "momentum"),
    _aside("Inchworm", "travel"),
    _aside("Rings", "mazes"),
    _aside("Crane", "objects"),
    _aside("Jugs", "sequences"),
    _aside("TollBridge", "misleading", 250_000, (0.1, 0.8)),
    _aside("RemoteControl", "noise"),
    _aside("Traffic", "death"),
)
OFF_POLICY = {"dqn": spaces.Discrete, "sac": spaces.Box}  # and the actions that each takes
AGENTS = "table", "stock", "wide", *OFF_POLICY


def select(words: Sequence[str]) -> list[Task]:
    """By names, with or without their version, by families, and by groups. A family leaves out its set-aside task."""
    known: dict[str, list[Task]] = {}
    for task in TASKS:
        family = [task.family] * ("suite" in task.groups)
        plain = task.name.rpartition("-v")[0]
        for word in {task.env, task.name, plain, plain.removeprefix("MiniGrid-"), *task.groups, *family}:
            known.setdefault(word.lower(), []).append(task)
    for word in words:
        if word.lower() not in known:
            raise ValueError(f"{word!r} is no task, family or group of the suite. `bench --list` names them.")
    return [task for task in TASKS if any(task in known[word.lower()] for word in words)]


def algorithm_of(agent: str) -> str:
    return agent if agent in OFF_POLICY else "ppo"


def agent_entry(task: Task, agent: str, habit: str | None) -> Entry:
    """The zoo entry, but for its policy class, which follows from the observation."""
    if agent not in AGENTS:
        raise ValueError(f"Unknown agent {agent!r}. {suggestion(agent, AGENTS)}")
    if habit is not None and habit not in HABITS:
        raise ValueError(f"Unknown habit {habit!r}. {suggestion(habit, list(HABITS))}")
    if habit is not None and task.anchors is None:
        raise ValueError(f"{task.name} is scored by its rewarded ends, which a habit would hide. Leave it out.")
    entry = {} if agent == "stock" else entry_for(algorithm_of(agent), "default")
    if agent in ("table", "wide"):
        entry["gamma"] = task.gamma
    if agent == "wide":
        entry |= {"n_envs": 256, "n_steps": 20, "batch_size": 256}
    if task.env == SWINGUP:
        entry["vec_env_wrapper"] = entry_for("ppo", SWINGUP)["vec_env_wrapper"]
    if wrappers := [*task.view, *([{"surprise_envs.habits.RewardHabit": {"habit": habit}}] if habit else [])]:
        entry["env_wrapper"] = wrappers
    return entry | {"n_timesteps": task.steps}
