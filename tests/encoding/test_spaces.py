"""Any supported space works, in every wrapper, and any other is refused by name."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import QUICK, Sampler, Spy, box, play
from stable_baselines3.common.vec_env import DummyVecEnv

from surprise_wrappers import IntrinsicRewardWrapper, VecIntrinsicRewardWrapper, vector
from surprise_wrappers.encoding.spaces import Encoder


def flat(encoder, value, count=1):
    encoder.writer(out := np.zeros((count, encoder.width)))(value)
    return out


def pixels(*shape):
    return spaces.Box(0, 255, shape, np.uint8)


def some_space(rng, depth=2):
    shape = tuple(int(n) for n in rng.integers(1, 4, rng.integers(0, 3)))
    match int(rng.integers(8 if depth else 6)):
        case 0:
            return box(*shape, dtype=rng.choice([np.float32, np.float64]))
        case 1:
            return spaces.Box(0, 1, shape, rng.choice([np.float16, np.uint8, np.int8, np.int64, np.uint64, np.bool_]))
        case 2:
            return spaces.Discrete(int(rng.integers(1, 6)), start=int(rng.choice([0, -3, 10**12])))
        case 3:
            return spaces.MultiDiscrete(rng.integers(1, 5, shape or 2), start=rng.integers(-2, 3, shape or 2))
        case 4:
            return spaces.MultiBinary(shape or 3)
        case 5:
            return pixels(*rng.integers(7, 30, 2).tolist(), 3)
        case 6:
            return spaces.Tuple([some_space(rng, depth - 1) for _ in range(rng.integers(1, 4))])
    return spaces.Dict({f"key{i}": some_space(rng, depth - 1) for i in range(rng.integers(1, 4))})


@pytest.mark.parametrize("seed", range(60))
def test_generated_spaces_pay_the_same_in_single_and_vector_wrappers(seed):
    rng = np.random.default_rng(seed)
    observation_space, action_space = some_space(rng), some_space(rng)
    options = {**QUICK, "train_freq": 16, "bonus": rng.choice(["surprisal", "learning_progress"]).item()}
    expected = play(IntrinsicRewardWrapper(Sampler(observation_space, action_space), **options), 40)
    assert abs(expected).max() <= 0.03 * 10

    envs = gym.vector.SyncVectorEnv([lambda: Sampler(observation_space, action_space)], autoreset_mode="SameStep")
    envs = vector.IntrinsicRewardWrapper(envs, **options)
    envs.reset(seed=0)
    action_space.seed(0)
    empty = gym.vector.utils.create_empty_array(action_space, 1)
    batches = (gym.vector.utils.concatenate(action_space, [action_space.sample()], empty) for _ in range(40))
    assert [envs.step(actions)[4]["intrinsic_reward"][0] for actions in batches] == expected.tolist()


def test_columns_are_real_values_then_class_indices():
    space = spaces.Dict(a=spaces.Discrete(3, start=-1), b=spaces.Tuple([box(2), spaces.MultiBinary(2)]), c=box())
    encoder = Encoder("observation", space)
    value = {"a": -1, "b": (np.array([0.5, 1.5]), np.array([1, 0])), "c": 7.0}
    assert (flat(encoder, value).tolist(), encoder.classes) == ([[0.5, 1.5, 7, 0, 1, 0]], (3, 2, 2))
    encoder = Encoder("observation", space, ["b.0.1", "b.1.0", "a"])
    assert (flat(encoder, value).tolist(), encoder.classes) == ([[1.5, 0, 1]], (3, 2))


def test_obs_keys_pick_entries_of_a_plain_box():
    env = IntrinsicRewardWrapper(gym.make("CartPole-v1"), obs_keys=[0, 2])
    obs, _ = env.reset(seed=0)
    env.step(0)
    assert env.intrinsic_reward.history.waiting.rows[0, :2].tolist() == obs[[0, 2]].tolist()


@pytest.mark.parametrize(
    ("space", "key", "message"), [(box(3), 3, "0 to 2"), (spaces.Dict(image=box(1)), "imag", "mean 'image'")]
)
def test_unknown_obs_keys_are_refused(space, key, message):
    with pytest.raises(ValueError, match=message):
        IntrinsicRewardWrapper(Sampler(space), obs_keys=[key])


@pytest.mark.parametrize(
    "space", [spaces.Text(5), spaces.Sequence(box(1)), spaces.Graph(box(1), None), spaces.OneOf([box(1)])]
)
def test_other_spaces_are_refused_by_name(space):
    name, nested = type(space).__name__, spaces.Dict(good=box(1), odd=space)
    with pytest.raises(ValueError, match=f"observation space at 'odd' is a {name}.*obs_keys"):
        IntrinsicRewardWrapper(Sampler(nested))
    env = Sampler(box(1))
    env.action_space = space
    with pytest.raises(ValueError, match=f"action space is a {name}"):
        IntrinsicRewardWrapper(env)
    assert play(IntrinsicRewardWrapper(Sampler(nested), obs_keys="good", **QUICK), 40).any()


def test_nested_actions_in_a_vec_env():
    action_space, spy = spaces.Dict(move=spaces.Discrete(3), push=box(1)), Spy()
    envs = DummyVecEnv([lambda: Sampler(spaces.Tuple([box(1), spaces.Discrete(2)]), action_space)] * 2)
    envs = VecIntrinsicRewardWrapper(envs, **{**QUICK, "train_freq": 1}, bonus=spy)
    envs.reset()
    for _ in range(8):
        envs.step([{"move": 2, "push": [0.5]}, {"move": 1, "push": [-0.5]}])
    assert spy.batches[-1].actions.tolist() == [[0.5, 2], [-0.5, 1]]
