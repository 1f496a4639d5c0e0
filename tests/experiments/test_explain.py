"""Each sentence of the report, on a task that is built to cause it and on one that is not."""

import io
import json
from functools import cache, partial

import gymnasium as gym
import numpy as np
import pytest
from surprise_envs.noisy_tv import NoisyTVEnv

from surprise_wrappers import Bonus
from surprise_wrappers.experiments.explain import sentences
from surprise_wrappers.experiments.job import RESULT, VISITS
from surprise_wrappers.experiments.maps import Visits, telling_entries
from surprise_wrappers.experiments.noise import noise_share
from surprise_wrappers.experiments.plan import plan
from surprise_wrappers.experiments.train import train

STEPS = 12_800
# The agent stays random, so that what happens is the task's doing.
UNTRAINED = {"n_envs": 32, "n_steps": 100, "n_epochs": 1, "batch_size": 3200, "learning_rate": 0.0}


class Line(gym.Env):
    """A walk of 20 steps. It pays 1 at its end with some chance, until a time. Its start can move away."""

    observation_space, action_space = gym.spaces.Box(-1e6, 1e6, (1,)), gym.spaces.Discrete(2)

    def __init__(self, chance=0.0, until=1e9, drift=0):
        self.chance, self.until, self.drift, self.age = chance, until, drift, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.drift * self.age
        return np.float32([self.x]), {}

    def step(self, action):
        self.x, self.age = self.x + 2 * action - 1, self.age + 1
        over = self.age % 20 == 0
        reward = over and self.age < self.until and self.np_random.random() < self.chance
        return np.float32([self.x]), float(reward), False, over, {}


class Cell(Line):
    def step(self, action):
        return super().step(int(self.x <= 0))


class ByTheScreen(NoisyTVEnv):
    """The walk stays near the screen, which shows noise or a still picture."""

    def __init__(self, still=False):
        super().__init__()
        self.still = still

    def move(self, action):
        self.position = min(self.position, 3)
        outcome = super().move(action)
        self.screen = [0.5 * (self.position == 0)] * 8 if self.still else self.screen
        return outcome


class GoingRight(Bonus):
    def score(self, batch):
        return batch.actions[:, 0].astype(float)


@cache
def files(env, bonus, eta, kwargs):
    options = {} if eta is None else {"eta": [eta]}
    options |= {} if bonus == "none" else {"train_freq": [1600]}
    return train(
        plan([partial(env, **dict(kwargs))], ["ppo"], [bonus], options, range(1), STEPS, None, "cpu", UNTRAINED)[0]
    )


def said(env, bonus="none", eta=None, **kwargs):
    result = json.loads(files(env, bonus, eta, tuple(kwargs.items()))[RESULT])
    return " ".join(sentences([result], bonus != "none"))


def test_never_found_reward_and_coverage_stalled():
    assert "In 1 of 1 seed, the agent never found reward, and coverage stalled at step 256. More" in said(Cell)
    assert "still growing" not in said(Cell) and "stalled" not in said(Line, chance=0.9)


def test_never_found_reward_but_coverage_grows():
    assert "coverage was still growing at step 12,800" in said(Line, drift=1) and "stalled" not in said(Line, drift=1)


def test_found_it_and_lost_it():
    assert "found reward and lost it: its rate of success reached 100%" in said(Line, chance=1, until=200)
    assert "kept it" in said(Line, chance=0.9) and "lost" not in said(Line, chance=0.9)
    assert "kept it" not in said(Line, chance=1, until=200)


def test_found_it_by_luck_alone():
    assert "never in a fifth of its episodes" in said(Line, chance=0.02) and "lost" not in said(Line, chance=0.02)
    assert "a fifth" not in said(Line, chance=0.9)


def test_the_bonus_outweighs_the_reward():
    assert "the bonus outweighs the reward" in said(Line, "surprisal", 3, chance=0.5)
    assert "outweighs" not in said(Line, "surprisal", 0.01, chance=0.5) + said(Line, "surprisal", 3)


def test_the_bonus_comes_from_noise():
    assert "look like noise" in (text := said(ByTheScreen, "surprisal")) and "entries 1, 2, 3, 4, 5, 6, 7, 8." in text
    assert "noise" not in said(ByTheScreen, "surprisal", still=True) + said(ByTheScreen, f"{__name__}:GoingRight")


def test_the_sample_of_visits_spans_the_run():
    visits = Visits(**np.load(io.BytesIO(files(Line, "none", None, (("drift", 1),))[VISITS])))
    assert len(visits.steps) == STEPS and abs(visits.entries[:, 0] - visits.steps / 32).max() <= 40


def random_play(name, steps=4000):
    env = gym.make(f"surprise/{name}-v0")
    env.reset(seed=0), env.action_space.seed(0)
    for _ in range(steps):
        obs, _, *ends, _ = env.step(action := env.action_space.sample())
        yield np.atleast_1d(env.reset()[0] if any(ends) else obs), np.atleast_1d(action), any(ends)


@pytest.mark.parametrize(
    ("name", "noisy"),
    [
        ("NoisyRooms", range(3, 19)),
        ("CrowdedRooms", range(2, 10)),
        ("RemoteControl", range(2, 6)),
        *((name, []) for name in ["SparsePendulum", "Puck", "DeepSea", "Hanoi", "Lock", "ArmButtons", "Orbit"]),
    ],
)
def test_which_entries_look_like_noise(name, noisy):
    entries, actions, dones = (np.array(part)[:, None] for part in zip(*random_play(name), strict=True))
    found, share = noise_share(entries, actions, np.random.default_rng(0).normal(size=dones.shape), dones)
    assert found == list(noisy) and share < 0.02


def test_the_map_is_over_what_the_agent_changes():
    rng, progress = np.random.default_rng(0), np.linspace(0, 1, 2000)
    x, y = (progress * rng.random(2000) for _ in range(2))
    entries = np.column_stack([rng.normal(0, 100, 2000), progress > 0.5, x, np.zeros(2000), 2 * x, y])
    assert telling_entries([Visits(progress, entries)]) in ([2, 5], [4, 5])
