"""The option learner, and its reward as a bonus."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import KINDS, Sampler, go_on, play, run
from pytest import approx
from sb3_contrib import MaskablePPO

from surprise_wrappers import IntrinsicRewardWrapper, OptionLearner

PLAYROOM = "surprise/Playroom-v0"


class Chain(gym.Env):
    """Action 1 moves right, with a chance, and 0 moves left. Arriving at the far end is an event."""

    def __init__(self, length=5, chance=1.0, reward=0.0):
        self.observation_space, self.action_space = spaces.Discrete(length), spaces.Discrete(2)
        self.last, self.chance, self.reward = length - 1, chance, reward

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = 0
        return self.x, {}

    def step(self, action):
        self.x = max(self.x + (int(self.np_random.random() < self.chance) if action else -1), 0)
        arrived = self.x == self.last
        return self.x, self.reward, arrived, False, {"salient_events": ("end",) * arrived}


@pytest.mark.parametrize(("chance", "rate", "tolerance"), [(1.0, 0.2, 1e-6), (0.7, 0.005, 0.03)])
def test_option_models_equal_a_dense_solve(chance, rate, tolerance):
    gamma, reward = 0.9, -0.01
    env = Chain(5, chance, reward)
    repertoire = OptionLearner(env, gamma=gamma, learning_rate=rate, epsilon=0.5, seed=0).learn(60_000).repertoire
    moves = (1 - chance) * np.eye(4, 5) + chance * np.eye(4, 5, 1)  # always to the right
    discounted_visits = np.linalg.inv(np.eye(4) - gamma * moves[:, :4])
    rows, tables = [repertoire.rows[(x,)] for x in range(4)], repertoire.tables
    assert tables.arrivals[rows, 0] == approx(discounted_visits @ (gamma * moves[:, 4]), abs=tolerance)
    assert tables.rewards[rows, 1] == approx(reward * discounted_visits.sum(1), abs=tolerance / 10)
    assert tables.allowed[rows, -1].all()


def test_the_reward_fades_to_zero():
    history = OptionLearner(Chain(), learning_rate=0.1, tau=2, seed=0).learn(5_000).history
    rewards = [each.reward for each in history]
    assert rewards[:3] == approx([2, 2 * 0.9, 2 * 0.9**2]) and rewards[-1] < 1e-6


def test_an_initiation_set_grows_back_from_the_event():
    learner, sizes = OptionLearner(Chain(8), seed=0), []
    for _ in range(2_000):
        sizes += [skill.initiation_states for skill in learner.learn(1).skills.values()]
    assert sizes == sorted(sizes) and set(sizes) == set(range(1, 8))


@pytest.fixture(scope="module")
def player():
    return OptionLearner(PLAYROOM, seed=0).learn(150_000)


def test_hard_skills_call_easy_ones_and_run_by_name(player):
    assert player.skills["monkey"].calls["music_on"] > 0
    outcomes = [player.run_skill("bell", env=gym.make(PLAYROOM), seed=seed) for seed in range(10)]
    assert all(outcome.succeeded and "bell" in outcome.events for outcome in outcomes)
    assert np.median([outcome.steps for outcome in outcomes]) < 60
    with pytest.raises(ValueError, match="Did you mean 'monkey'"):
        player.run_skill("monky")


def test_only_available_actions_are_taken():
    class Strict(gym.Wrapper):
        def step(self, action):
            assert self.unwrapped.action_masks()[action]
            return super().step(action)

    assert "bell" in OptionLearner(Strict(gym.make(PLAYROOM)), seed=0).learn(10_000).skills


def test_taxi():
    env = gym.make("Taxi")

    def events(obs, action, next_obs, info):
        aboard, now_aboard = (list(env.unwrapped.decode(state))[2] == 4 for state in (obs, next_obs))
        return ["pick_up"] * (now_aboard > aboard)

    learner = OptionLearner(env, events, learning_rate=0.5, seed=0).learn(100_000)
    assert all(learner.run_skill("pick_up", 50, env, seed=seed).succeeded for seed in range(20))
    for seed in range(20):
        (obs, _), state, terminated, truncated = env.reset(seed=seed), None, False, False
        while not (terminated or truncated):
            action, state = learner.predict(obs, state, deterministic=True)
            obs, _, terminated, truncated, _ = env.step(action)
        assert terminated


def test_a_seed_fixes_the_run():
    first, again, other = (OptionLearner(PLAYROOM, seed=seed).learn(3_000).history for seed in (1, 1, 2))
    assert first == again != other


def test_saving_keeps_everything(player, tmp_path):
    player.save(tmp_path / "skills")
    loaded, twin = OptionLearner.load(tmp_path / "skills"), pickle.loads(pickle.dumps(player))
    assert loaded.skills == player.skills
    batch = np.array(list(player.repertoire.rows))
    assert np.array_equal(*(each.predict(batch, deterministic=True)[0] for each in (loaded, player)))
    with pytest.raises(ValueError, match="without an env"):
        loaded.learn(1)
    for each in (loaded, twin):
        each.set_env(gym.make(PLAYROOM))
    assert loaded.learn(2_000).history == twin.learn(2_000).history != player.history
    with pytest.raises(ValueError, match="were learned on"):
        OptionLearner.load(tmp_path / "skills", Chain())


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        (Sampler(spaces.MultiDiscrete([10] * 30)), {}, "up to 1,000,000 states"),
        (Sampler(spaces.Box(0, 255, (84, 84), np.uint8)), {}, "up to 1,000,000 states"),
        (Sampler(spaces.Discrete(3), spaces.MultiBinary(20)), {}, "up to 1,000 actions"),
        ("CartPole-v1", {}, "need discrete spaces"),
        ("FrozenLake-v1", {}, "names no salient events"),
        (Chain(), {"events": lambda *_: True}, "must be names"),
        (Chain(), {"epsilon": 2}, "epsilon=2"),
        (Chain(reward=np.nan), {}, "reward is nan"),
        (Sampler(spaces.Discrete(10**6)), {"events": lambda *_: (), "max_memory": 10**4}, "max_memory is 10,000"),
    ],
)
def test_what_cannot_be_learned_is_refused(env, options, message):
    with pytest.raises(ValueError, match=message):
        OptionLearner(env, **options).learn(1_000)


@pytest.mark.parametrize("kind", KINDS)
def test_the_bonus_fades_as_the_learners_reward_does(kind):
    _, results = run(kind, [lambda: Chain(4, reward=1.0)], 600, bonus="salient_event")
    bonuses = results[:, 0, 2].reshape(-1, 3)
    assert not bonuses[:, :2].any()
    assert bonuses[:, 2] == approx(0.95 ** np.arange(200), abs=1e-6)


def test_the_bonus_is_frozen_and_saved(tmp_path):
    env, restored = (IntrinsicRewardWrapper(Chain(3), bonus="salient_event") for _ in range(2))
    play(env, 100)
    env.save_state(tmp_path / "state")
    restored.load_state(tmp_path / "state")
    assert np.array_equal(paid := play(env, 100), play(restored, 100)) and 0 < paid.max() < 1
    env.freeze()
    assert len(set(go_on(env, 100))) == 2


def test_an_sb3_agent_with_masks_is_paid_for_events():
    env = IntrinsicRewardWrapper(gym.make(PLAYROOM), bonus="salient_event")
    agent = MaskablePPO("MlpPolicy", env, n_steps=1024, n_epochs=1, seed=0).learn(1024)
    assert agent.rollout_buffer.rewards.max() >= 1 and env.intrinsic_reward.bonus.bonus.repertoire.options


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        ("CartPole-v1", {}, "learns in tables"),
        ("FrozenLake-v1", {}, "names no salient events"),
        (PLAYROOM, {"train_freq": 10}, "train_freq has no effect"),
    ],
)
def test_the_bonus_says_what_it_needs(env_id, options, message):
    with pytest.raises(ValueError, match=message):
        play(IntrinsicRewardWrapper(gym.make(env_id), bonus="salient_event", **options), 1)
