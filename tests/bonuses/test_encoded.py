"""Images through the learned encoder."""

import pickle

import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import QUICK, Sampler, agent_for, box, play
from pytest import approx
from stable_baselines3 import DQN

from surprise_wrappers import IntrinsicReplayBuffer, IntrinsicReward, IntrinsicRewardCallback, IntrinsicRewardWrapper
from surprise_wrappers.bonuses import Bonus
from surprise_wrappers.encoding import device_steps
from surprise_wrappers.encoding.transitions import map_arrays

OPTIONS = {**QUICK, "eta": 1, "seed": 0, "encoder": "inverse_dynamics"}
SPACE = spaces.Dict(frame=spaces.Box(0, 255, (8, 8), np.uint8), door=spaces.Discrete(3), arm=box(1, dtype=np.float32))
ENVS = 8


def observe(places, rng):
    """The top half shows where the agent is, and the bottom half is noise."""
    frames = rng.integers(256, size=(len(places), 8, 8), dtype=np.uint8)
    frames[:, :4] = 255 * (np.arange(8) == places[:, None, None])
    return {"frame": frames, "door": rng.integers(3, size=len(places)), "arm": np.float32(places[:, None] * 0 + 7)}


def steps(count):
    rng, places, no = np.random.default_rng(0), np.arange(ENVS), np.zeros(ENVS, bool)
    for t, actions in enumerate(rng.integers(2, size=(count, ENVS))):
        obs, places = observe(places, rng), (places + 2 * actions - 1) % 8
        yield obs, actions, observe(places, rng), no * 0.0, no, no | (t % 6 == 5)


def reward_with(**options):
    return IntrinsicReward(SPACE, spaces.Discrete(2), ENVS, **OPTIONS | options)


class Watcher(Bonus):
    centred = False

    def score(self, batch):
        self.batch = batch
        return np.zeros(len(batch))

    def fit(self, history):
        self.stored = np.concatenate([part.rows for part in history.stored()])
        self.mean = history.moments.centre_and_scale()[0]


def test_the_code_follows_what_the_agent_moves_more_than_noise():
    reward = reward_with(bonus=(seen := Watcher()), train_freq=400, gradient_steps=20, batch_size=128, net_arch=[32])
    for step in steps(400):
        reward.step(*step)
    places, rng = np.arange(8).repeat(50), np.random.default_rng(1)
    reward.score(observe(places, rng), places % 2, observe(places, rng))
    codes = seen.batch.obs[:, :32].reshape(8, 50, 32)
    assert codes.mean(1).var(0).sum() > 10 * codes.var(1).mean(0).sum()
    assert reward.figures()["encoder_loss"] < np.log(2) / 2


def test_stored_transitions_have_the_present_code_and_other_entries_pass_through():
    reward, first = reward_with(bonus=(seen := Watcher())), next(steps(40))
    codes = []
    for t, step in enumerate(steps(40), 1):
        reward.step(*step)
        if t % 4 == 0:
            reward.score(*first[:3])
            assert seen.stored[:ENVS] == approx(seen.batch.rows, abs=1e-5)
            assert seen.mean[:32] == approx(seen.stored[:, :32].mean(0), abs=1e-5)
            codes.append(seen.batch.obs[0, 0])
    assert 3 < len(set(codes)) < len(codes)
    assert seen.batch.next_obs[:, 32:].tolist() == [[7, door] for door in first[2]["door"]]
    assert seen.batch.actions.ravel().tolist() == first[1].tolist()


@pytest.mark.parametrize("bonus", ["auto", "learning_progress", "noveld"])
def test_it_resumes_exactly_and_takes_tensors(bonus, tmp_path, monkeypatch):
    monkeypatch.setattr(device_steps, "RESIDENT_ON", ("cpu",))
    (reward, resumed, tensors), data = (reward_with(bonus=bonus) for _ in range(3)), list(steps(45))
    for step in data[:21]:
        reward.step(*step)
    reward.save_state(tmp_path / "state")
    resumed.load_state(tmp_path / "state")
    tensors.load_state(tmp_path / "state")
    copied = pickle.loads(pickle.dumps(reward))
    paid = np.array([reward.step(*step) for step in data[21:]])
    for other in (resumed, copied):
        assert np.array_equal([other.step(*step) for step in data[21:]], paid) and paid.std() > 0.05
    assert tensors.step(*map_arrays(torch.tensor, data[21])).numpy() == approx(paid[0], abs=2e-3)


def test_a_wrapper_pays_each_new_step_and_a_buffer_scores_it_again():
    env = Sampler(SPACE["frame"])
    assert len(set(play(IntrinsicRewardWrapper(env, **OPTIONS, bonus="surprisal"), 64)[40:])) > 20
    env.action_space = spaces.Discrete(2)
    agent = agent_for(DQN, env, replay_buffer_class=IntrinsicReplayBuffer, learning_starts=100)
    agent.learn(80, IntrinsicRewardCallback(**OPTIONS, bonus="surprisal"))
    assert agent.replay_buffer.sample(64).rewards.std() > 0.3


def test_it_is_refused_without_an_image_and_for_a_state_of_fixed_features(tmp_path):
    with pytest.raises(ValueError, match="encoder has no effect"):
        reward_with(obs_keys="arm")
    reward_with(encoder="fixed").save_state(tmp_path / "state")
    with pytest.raises(ValueError, match="was saved with a different"):
        reward_with().load_state(tmp_path / "state")
