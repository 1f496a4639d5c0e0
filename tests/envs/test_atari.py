"""The RAM tasks against ale-py's own env."""

import pickle

import ale_py
import gymnasium as gym
import numpy as np
import pytest
import surprise_envs  # noqa: F401
from pytest import approx


@pytest.mark.parametrize(
    ("name", "game", "actions", "limit"),
    [
        ("Pong", "pong", 6, 5000),
        ("BankHeist", "bank_heist", 18, 7000),
        ("Freeway", "freeway", 3, 7000),
        ("Venture", "venture", 18, 7000),
        ("MontezumaRevenge", "montezuma_revenge", 18, 7000),
    ],
)
def test_the_old_v0_settings_with_scaled_bytes(name, game, actions, limit):
    ours = gym.make(f"surprise/{name}Ram-v0")
    theirs = ale_py.AtariEnv(game, obs_type="ram", frameskip=(2, 5), repeat_action_probability=0.25)
    assert (ours.action_space.n, ours.spec.max_episode_steps) == (actions, limit)
    assert "AtariEnv" not in ours.spec.entry_point
    theirs.reset(seed=0)
    frames = [ours.reset(seed=0)[1]["episode_frame_number"]]
    for action in np.random.default_rng(0).integers(actions, size=100):
        (obs, reward, *_, info), (ram, their_reward, *_) = ours.step(action), theirs.step(action)
        assert obs == approx((ram / 128 - 1) / 3) and reward == their_reward
        frames.append(info["episode_frame_number"])
    assert set(np.diff(frames)) == {2, 3, 4}


def test_rendering_pickling_and_bad_actions():
    env = pickle.loads(pickle.dumps(gym.make("surprise/FreewayRam-v0", render_mode="rgb_array").unwrapped))
    env.reset(seed=0)
    assert env.render().shape == (210, 160, 3)
    for action in (-1, 3):
        with pytest.raises(ValueError, match="from 0 to 2"):
            env.step(action)
