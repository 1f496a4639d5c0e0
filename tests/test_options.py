"""Options as people type them."""

import inspect
import pydoc
from importlib.metadata import version

import gymnasium as gym
import numpy as np
import pytest
import yaml
from helpers import QUICK, Sampler, Spy, box, play, python
from stable_baselines3.common.env_util import make_vec_env

import surprise_wrappers
from surprise_wrappers import (
    IntrinsicReward,
    IntrinsicRewardCallback,
    IntrinsicRewardWrapper,
    VecIntrinsicRewardWrapper,
    vector,
)
from surprise_wrappers.options import Settings


def wrap(**options):
    return IntrinsicRewardWrapper(gym.make("CartPole-v1"), **options)


def test_numbers_from_yaml_and_numpy():
    options = yaml.safe_load("{eta: 1e-3, buffer_size: 1e5, train_freq: '64', net_arch: [1e1], obs_keys: 2}")
    settings = wrap(**options, seed=np.int64(3), clip=np.float32(2)).intrinsic_reward.settings
    assert (settings.eta, settings.buffer_size, settings.train_freq) == (0.001, 100_000, 64)
    assert (settings.net_arch, settings.obs_keys, settings.seed, settings.clip) == ((10,), ("2",), 3, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bufer_size": 10}, "Did you mean 'buffer_size'"),
        ({"bonus": "suprisal"}, "Did you mean 'surprisal'"),
        ({"bonus": None}, "Choose from: auto"),
        ({"bonus": object}, "a subclass of"),
        ({"bonus": "no_such_module:Bonus"}, "Cannot load the bonus"),
        ({"bonus": "helpers:Replay"}, "Cannot make the bonus"),
        ({"bonus": {}}, "at least one bonus"),
        ({"bonus": {"rnd": -1}}, "The share of RND"),
        ({"bonus": {"rnd:1": None}}, "put a space"),
        ({"success": 3}, "a key of the info"),
        ({"device": "mps"}, "CPU and on CUDA only"),
        ({"eta": -1}, "eta=-1.*greater than or equal to 0"),
        ({"eta": float("nan")}, "eta=nan.*finite"),
        ({"eta": True}, "eta=True.*number"),
        ({"eta": "0,1"}, "eta='0,1'"),
        ({"batch_size": 2.5}, "batch_size=2.5.*integer"),
        ({"net_arch": [64, 0]}, "net_arch"),
        ({"lag": 3}, "use bonus='learning_progress'"),
        ({"device": "cuda:99"}, "device='cuda:99'.*Pass 'cpu'"),
        ({"device": "gpu"}, "device='gpu'.*Pass 'cpu'"),
        ({"max_memory": 10**16}, "this machine has only"),
    ],
)
@pytest.mark.parametrize("build", [wrap, IntrinsicRewardCallback])
def test_a_wrong_option_says_what_to_do(build, options, message):
    with pytest.raises(ValueError, match=message):
        build(**options)


@pytest.mark.parametrize(
    "options",
    [{"buffer_size": 10**9}, {"train_freq": 10**9}, {"batch_size": 10**9}, {"net_arch": [10**6] * 2}],
)
def test_settings_that_cannot_fit_are_refused(options):
    with pytest.raises(ValueError, match="Raise max_memory"):
        wrap(**options)


def test_a_huge_discrete_space_is_refused():
    with pytest.raises(ValueError, match="Raise max_memory"):
        IntrinsicRewardWrapper(Sampler(gym.spaces.Discrete(10**12)))


@pytest.mark.parametrize("size", [4, 376, 3 * 84 * 84])
def test_default_sizes_fit_the_cap(size):
    core = IntrinsicRewardWrapper(Sampler(box(size, dtype=np.float32))).intrinsic_reward
    budget = core.history.budget
    assert (budget.buffer_size + budget.train_freq) * (2 * size + 1) * 4 <= 2**28
    assert budget.buffer_size >= budget.train_freq >= 128


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_users_bonus_is_checked(value):
    with pytest.raises(ValueError, match="must return 1 finite values"):
        play(wrap(**QUICK, bonus=Spy(value)), 40)


def test_the_wrong_kind_of_env_names_the_right_wrapper():
    with pytest.raises(TypeError, match=r"Use surprise_wrappers\.vector\.IntrinsicRewardWrapper"):
        IntrinsicRewardWrapper(gym.make_vec("CartPole-v1", 2))
    with pytest.raises(TypeError, match=r"Use surprise_wrappers\.VecIntrinsicRewardWrapper"):
        vector.IntrinsicRewardWrapper(make_vec_env("CartPole-v1"))
    with pytest.raises(TypeError, match=r"Use surprise_wrappers\.IntrinsicRewardWrapper"):
        VecIntrinsicRewardWrapper(gym.make("CartPole-v1"))
    with pytest.raises(TypeError, match="Make the env first"):
        IntrinsicRewardWrapper("CartPole-v1")


def test_imports_are_lazy():
    script = """
import sys, gymnasium, surprise_wrappers
assert "surprise/SparseSwimmer-v0" in gymnasium.registry and "torch" not in sys.modules
from surprise_wrappers import *
print([name for name in sys.modules if name.startswith(("rl_zoo3", "typer", "ray", "joblib", "surprise_wrappers.exp"))])
"""
    assert python("-c", script).stdout == "[]\n"


@pytest.mark.parametrize(
    "kind",
    [
        IntrinsicReward,
        IntrinsicRewardWrapper,
        VecIntrinsicRewardWrapper,
        vector.IntrinsicRewardWrapper,
        IntrinsicRewardCallback,
    ],
)
def test_help_shows_each_option_with_its_type_default_and_meaning(kind):
    parameters, page = (
        inspect.signature(kind.__init__).parameters,
        " ".join(pydoc.plain(pydoc.render_doc(kind)).replace("|  ", "").split()),
    )
    for name, field in Settings.model_fields.items():
        assert parameters[name].default == field.default and parameters[name].annotation is not inspect.Parameter.empty
        assert f":param {name}: {field.description[:25]}" in page


def test_the_version_is_the_installed_one():
    assert surprise_wrappers.__version__ == version("surprise-wrappers")
