"""Envs that keep no more of the interface than plain SB3 needs."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import QUICK, Counter, box, hundred_a_step, play, remembered
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper, VecNormalize

from surprise_wrappers import IntrinsicRewardCallback, IntrinsicRewardWrapper, VecIntrinsicRewardWrapper, vector


class Simulator(VecEnv):
    """Two envs count their steps, in episodes of three. Env k is paid k for each step."""

    envs, unwrapped = [object()], property(lambda self: object())

    def __init__(self):
        self.num_envs, self.observation_space, self.action_space = 2, box(1), spaces.Discrete(2)
        self.render_mode = None

    def reset(self):
        self.t = 0
        return np.zeros((2, 1))

    def infos(self, done):
        return [{}, {}]

    def step_async(self, actions):
        pass

    def step_wait(self):
        done, self.t = self.t == 2, (self.t + 1) % 3
        return np.full((2, 1), float(self.t)), np.float32([0, 1]), np.full(2, done), self.infos(done)

    def seed(self, seed=None):
        return [seed] * 2

    def missing(self, *args, **kwargs):
        raise NotImplementedError

    close = get_attr = set_attr = env_method = env_is_wrapped = missing


class OneInfo(Simulator):
    def infos(self, done):
        return [{"terminal_observation": np.full(1, 3.0)} if done else {}] * 2


class NoInfoUntilTheEnd(Simulator):
    def infos(self, done):
        return [{}, {}] if done else []


class FirstAsLast(Simulator):
    def infos(self, done):
        return [{"terminal_observation": np.zeros(1) if done else None, "episode": None} for _ in range(2)]


class StepOnly(Simulator):
    step_async = step_wait = Simulator.missing

    def step(self, actions):
        obs, rewards, dones, infos = Simulator.step_wait(self)
        return obs, rewards, dones.astype(np.uint8), tuple(infos)


class Adapter(VecEnvWrapper):
    """As around a pool of envs that is no VecEnv."""

    def __init__(self):
        class Pool:
            num_envs, observation_space, action_space, simulator = 2, box(1), spaces.Discrete(2), Simulator()

        with pytest.warns(UserWarning, match="render_mode"):
            super().__init__(Pool())

    def reset(self):
        return self.venv.simulator.reset()

    def step_wait(self):
        return self.venv.simulator.step_wait()

    seed = step_async = lambda self, _: None


@pytest.mark.parametrize("kind", [Simulator, OneInfo, NoInfoUntilTheEnd, FirstAsLast, StepOnly, Adapter])
@pytest.mark.parametrize("way", ["wrapper", "callback", "normalised"])
def test_a_step_with_no_known_successor_pays_and_teaches_nothing(kind, way):
    envs = kind() if way == "callback" else VecIntrinsicRewardWrapper(kind(), **hundred_a_step())
    callback = IntrinsicRewardCallback(**hundred_a_step() if way == "callback" else {})
    agent = PPO(
        "MlpPolicy",
        VecNormalize(envs, norm_reward=False) if way == "normalised" else envs,
        n_steps=9,
        batch_size=18,
        seed=0,
    )
    agent.learn(36, callback)
    assert agent.rollout_buffer.rewards.T.tolist() == [[100, 100, 0] * 3, [101, 101, 1] * 3]
    assert np.unique(remembered(callback.wrapper)[:, [0, 2]], axis=0).tolist() == [[0, 1], [1, 1]]
    assert {(episode["r"], episode["l"]) for episode in agent.ep_info_buffer} == {(0, 3), (3, 3)}
    assert evaluate_policy(agent, agent.get_env(), 4) == (1.5, 1.5)
    infos = agent.get_env().step(np.zeros(2, int))[3]
    assert [info["extrinsic_reward"] for info in infos] == [0, 1]


def test_an_off_policy_agent_trains_on_a_simulator():
    agent = DQN("MlpPolicy", VecIntrinsicRewardWrapper(Simulator(), **hundred_a_step()), buffer_size=100).learn(24)
    assert agent.replay_buffer.rewards[3:6, 1].tolist() == [101, 101, 1]


def test_a_goal_on_a_step_with_no_known_successor_still_counts():
    class Goal(Simulator):
        def step_wait(self):
            obs, _, dones, infos = super().step_wait()
            return obs, np.float32(dones), dones, infos

    envs = VecIntrinsicRewardWrapper(Goal(), **QUICK)
    envs.reset()
    for _ in range(150):
        envs.step(np.zeros(2, int))
    assert envs.intrinsic_reward.figures()["success_rate"] > 0.99


def test_envs_that_return_one_and_the_same_info():
    class Sharing(Counter):
        info = {}  # noqa: RUF012

        def step(self, action):
            return *super().step(action)[:4], self.info

    def second():
        (env := Sharing()).obs[0] = 50
        return env

    envs = VecIntrinsicRewardWrapper(DummyVecEnv([Sharing, second]), **QUICK)
    envs.reset()
    for _ in range(9):
        envs.step(np.zeros(2, int))
    assert remembered(envs)[:, 3:].tolist() == [[0, 1]] * 12


class Loose(gym.Env):
    """Counts to 2, ends with a filler for its last observation, and gives its flags as arrays."""

    action_space = spaces.Discrete(2)

    def __init__(self, space, filler, truncate=False):
        self.observation_space, self.filler, self.truncate = space, filler, truncate

    def observe(self):
        return np.full(self.observation_space.shape, self.t, self.observation_space.dtype)

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return self.observe(), {}

    def step(self, action):
        self.t += 1
        done = np.array([self.t == 3])
        return self.filler if done else self.observe(), 1.0, done & (not self.truncate), done & self.truncate, {}


FILLERS = [
    (spaces.Discrete(3), 3),
    (spaces.Discrete(3), -1),
    (spaces.Discrete(3), None),
    (spaces.Box(0, 9, (2,)), np.float32([1e9, 0])),
    (box(2), np.full(2, np.nan)),
    (box(2), np.zeros(5)),
]


@pytest.mark.parametrize(("space", "filler"), FILLERS)
@pytest.mark.parametrize("vec", [False, True])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_last_observation_outside_its_space(space, filler, vec):
    if vec:
        env = VecIntrinsicRewardWrapper(DummyVecEnv([lambda: Flags(Loose(space, filler))]), **hundred_a_step())
    else:
        env = IntrinsicRewardWrapper(Loose(space, filler), **hundred_a_step())
    agent = PPO("MlpPolicy", env if vec else Flags(env), n_steps=6, batch_size=6).learn(12)
    assert agent.rollout_buffer.rewards.ravel().tolist() == [101, 101, 1] * 2
    assert len(remembered(env)) == 8 and (remembered(env)[:, -1] == 1).all()


class Flags(gym.Wrapper):
    """NumPy 2.4 no longer lets DummyVecEnv store an array as one flag."""

    def step(self, action):
        obs, reward, terminated, truncated, info = self.env.step(action)
        return obs, reward, bool(terminated), bool(truncated), info


def test_a_nan_that_the_agent_would_read_still_raises():
    with pytest.raises(ValueError, match="the next observation is nan"):
        play(IntrinsicRewardWrapper(Loose(box(2), np.full(2, np.nan), truncate=True)), 3)


def test_autoreset_inside():
    env = IntrinsicRewardWrapper(gym.wrappers.Autoreset(Counter()), **hundred_a_step())
    env.reset()
    steps = [env.step(0) for _ in range(12)]
    assert [step[1] for step in steps[4:]] == [101, 101, 101, 0] * 2
    assert remembered(env)[:, 3:].tolist() == [[0, 1]] * 9
    assert [step[4]["episode"]["r"] for step in steps if step[2]] == [3] * 3


@pytest.mark.parametrize(("indices", "paid"), [(None, [1, 1]), (1, [101, 1]), ([0], [1, 101])])
def test_a_reset_through_env_method(indices, paid):
    envs, actions = (
        VecIntrinsicRewardWrapper(make_vec_env(lambda: Counter(99), 2), **hundred_a_step()),
        np.zeros(2, int),
    )
    envs.reset()
    envs.step(actions)
    envs.env_method("reset", indices=indices)
    assert [envs.step(actions)[1].tolist() for _ in range(2)] == [paid, [101, 101]]
    assert (remembered(envs)[:, 3:] == [0, 1]).all()


def test_a_vector_env_that_resets_in_the_same_step_and_keeps_no_last_observation():
    class Forgetful(gym.vector.VectorWrapper):
        def step(self, actions):
            return *self.env.step(actions)[:4], {}

    envs = Forgetful(gym.vector.SyncVectorEnv([Counter], autoreset_mode="SameStep"))
    envs = vector.IntrinsicRewardWrapper(envs, **hundred_a_step())
    envs.reset()
    assert [envs.step(np.zeros(1, int))[1][0] for _ in range(6)][3:] == [101, 101, 1]
