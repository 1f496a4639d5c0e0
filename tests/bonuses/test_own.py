"""A user's bonus can do all that ours can."""

from collections import Counter as Tally

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import KINDS, QUICK, Counter, Sampler, box, documented_bonus, go_on, play, run
from pytest import approx
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

from surprise_wrappers import Bonus, IntrinsicRewardCallback, IntrinsicRewardWrapper, VecIntrinsicRewardWrapper
from surprise_wrappers.bonuses import Mix, Surprisal

OPTIONS = {**QUICK, "eta": 1}


@pytest.fixture(scope="module")
def documented():
    return documented_bonus()


def pendulum(bonus, **options):
    return IntrinsicRewardWrapper(gym.make("Pendulum-v1", max_episode_steps=25), **OPTIONS | options, bonus=bonus)


def test_the_documented_bonus_pays_the_distance_from_its_episodes_mean_code(documented):
    env = pendulum(bonus := documented())
    play(env, 96)
    env.freeze()
    env.reset()
    steps = [env.step([1.0]) for _ in range(10)]
    codes = bonus.encoder(torch.tensor(np.array([step[0] for step in steps]))).detach().numpy()
    raw = [0, *(np.linalg.norm(codes[t] - codes[:t].mean(0)) for t in range(1, 10))]
    scale = env.intrinsic_reward.bonus.scale
    assert [step[4]["intrinsic_reward"] for step in steps] == approx(
        (np.array(raw) - scale.clipped_mean) / scale.deviation, abs=1e-4
    )
    first_steps = env.intrinsic_reward.score(np.ones((3, 3)), np.ones((3, 1)), np.ones((3, 3)))
    assert first_steps == approx([steps[0][4]["intrinsic_reward"]] * 3) and bonus.steps.tolist() == [[10]]


def test_it_resumes_exactly_in_mid_episode_and_moves_to_more_envs(documented, tmp_path):
    first, second = pendulum(documented()), pendulum(documented, seed=9)
    play(first, 110), play(second, 110)
    first.save_state(tmp_path / "state")
    second.load_state(tmp_path / "state")
    assert np.array_equal(go_on(first, 100), go_on(second, 100))
    many = VecIntrinsicRewardWrapper(make_vec_env("Pendulum-v1", 3), **OPTIONS, bonus=(bonus := documented()))
    many.load_state(tmp_path / "state")
    assert bonus.steps.tolist() == [[0]] * 3 and bonus.optimizer.state


def test_it_logs_resumes_from_the_agents_zip_and_leaves_the_agent_alone(documented, tmp_path):
    def trained(env, callback=None):
        return PPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0, device="cpu").learn(128, callback)

    agent = trained(first := pendulum({documented: 1, "surprisal": 1}, eta=0), IntrinsicRewardCallback())
    plain = trained(gym.make("Pendulum-v1", max_episode_steps=25))
    assert np.array_equal(agent.policy.parameters_to_vector(), plain.policy.parameters_to_vector())
    assert first.intrinsic_reward.figures()["wanderer_inverse_loss"] > 0
    agent.save(tmp_path / "agent")
    PPO.load(tmp_path / "agent", second := pendulum({"surprisal": 1, documented: 1}), device="cpu").learn(
        0, IntrinsicRewardCallback()
    )
    first.eta = 1
    assert (paid := play(first, 100)).all() and play(second, 100) == approx(paid, abs=1e-6)


class Witness(Bonus):
    """Keeps every batch and call, and pays 1."""

    centred, uses_raw_obs = False, True

    def setup(self):
        self.batches, self.calls = [], []

    def score(self, batch):
        self.calls.append("score")
        return np.ones(len(batch))

    def follow(self, batch):
        self.calls.append("follow")
        self.batches.append(batch)

    def learn(self, batch):
        self.calls.append("learn")
        batch.rows[:] = np.nan

    def reset(self, ended):
        self.calls.append("reset")

    def fit(self, history):
        self.calls.append("fit")
        assert np.isfinite(history.recent.rows).all()


def test_the_order_of_calls():
    env = IntrinsicRewardWrapper(Counter(2), bonus=(witness := Witness()), train_freq=2)
    env.reset()
    env.step(0), env.step(0), env.reset(), env.freeze(), env.step(0)
    step = ["score", "follow", "learn"]
    assert witness.calls == ["reset", *step, *step, "reset", "fit", "reset", "score", "follow"]


@pytest.mark.parametrize("kind", KINDS)
def test_raw_observations_are_true_pairs_in_every_wrapper(kind):
    def nested(length):
        space = spaces.Dict(clock=box(2), frame=spaces.Box(0, 255, (8, 8), np.uint8))
        return gym.wrappers.TransformObservation(
            Counter(length), lambda obs: {"clock": obs, "frame": np.full((8, 8), obs[1], np.uint8)}, space
        )

    run(kind, [lambda: nested(2), lambda: nested(3)], 12, bonus=(witness := Witness()))
    for batch in witness.batches:
        assert np.array_equal(batch.raw_next_obs["clock"], batch.next_obs[:, :2])
        assert (batch.raw_next_obs["clock"] - batch.raw_obs["clock"] == [0, 1]).all()
        assert (batch.raw_next_obs["frame"] - batch.raw_obs["frame"] == 1).all()
    assert len(witness.batches) >= 12


class Counts(Bonus):
    """Its state is plain Python, and it draws from torch's global generator."""

    saved, per_env = ("counts", "best"), ("seen",)

    def setup(self):
        self.counts, self.best, self.seen = Tally(), -np.inf, [set() for _ in range(self.context.num_envs)]

    def score(self, batch):
        rows = zip(batch.env_indices, map(tuple, batch.next_obs), strict=True)
        return torch.tensor([(key not in self.seen[env]) / (1 + self.counts[key]) for env, key in rows]) + torch.rand(1)

    def follow(self, batch):
        for env, key in zip(batch.env_indices, map(tuple, batch.next_obs), strict=True):
            self.seen[env].add(key)

    def learn(self, batch):
        self.counts.update(map(tuple, batch.next_obs))

    def reset(self, ended):
        self.seen = [set() if done else seen for seen, done in zip(self.seen, ended, strict=True)]


def test_dicts_sets_and_torchs_generator_resume_too(tmp_path):
    first, second = (
        IntrinsicRewardWrapper(Sampler(spaces.MultiDiscrete([4, 9])), **OPTIONS, bonus=Counts) for _ in "ab"
    )
    before = torch.get_rng_state()
    play(first, 40), play(second, 40)
    first.save_state(tmp_path / "state")
    second.load_state(tmp_path / "state")
    assert np.array_equal(paid := go_on(first, 60), go_on(second, 60)) and len(set(paid)) == 60
    assert torch.equal(torch.get_rng_state(), before)


def test_one_instance_given_to_two_wrappers_shares_no_state():
    first, second = (IntrinsicRewardWrapper(Sampler(spaces.Discrete(9)), **OPTIONS, bonus=b) for b in [Counts()] * 2)
    assert np.array_equal(play(first, 60), play(second, 60))


def test_a_subclass_of_a_built_in_bonus_is_paid_its_own_score():
    class Boredom(Surprisal):
        def score(self, batch):
            return -super().score(batch)

    assert play(pendulum(Boredom), 60) == approx(-play(pendulum("surprisal"), 60), abs=1e-5)


@pytest.mark.parametrize("make", [dict, Mix, lambda shares: {Mix(shares): 7}])
def test_a_mix_is_its_parts_by_their_shares(make):
    surprisal, error = (play(pendulum(name), 100) for name in ("surprisal", "prediction_error"))
    mixed = play(
        pendulum(make({"surprisal": 3, "surprise_wrappers.bonuses.prediction_error:PredictionError": "4"})), 100
    )
    assert mixed == approx(0.6 * surprisal + 0.8 * error, abs=1e-5) and mixed.any()


def test_a_mix_can_be_called_as_its_parts_can():
    env = IntrinsicRewardWrapper(Counter(), bonus=(mix := Mix({(witness := Witness()): 1})))
    play(env, 1)
    batch, witness.calls = witness.batches[0], []
    assert mix.score(batch).tolist() == [1]
    mix.follow(batch), mix.learn(batch), mix.reset(np.ones(1, bool))
    assert witness.calls == ["score", "follow", "learn", "reset"]
