"""IntrinsicReward, the bonus with no env."""

import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from helpers import COUNT, NAMES, QUICK, Counter, box, go_on, play, remembered, reward_on_walk, walk
from pytest import approx
from torch.utils._python_dispatch import TorchDispatchMode

from surprise_wrappers import IntrinsicReward, IntrinsicRewardWrapper, vector
from surprise_wrappers.encoding import device_steps
from surprise_wrappers.encoding.transitions import map_arrays

OPTIONS = {**QUICK, "eta": 1, "seed": 0}


@pytest.fixture
def tensors_stay(monkeypatch):
    """CPU tensors take the path of those on a GPU."""
    monkeypatch.setattr(device_steps, "RESIDENT_ON", ("cpu",))


@pytest.mark.parametrize("bonus", NAMES)
def test_it_pays_what_a_wrapper_pays(bonus):
    envs = gym.make_vec("CartPole-v1", 3, "sync", {"autoreset_mode": "SameStep"})
    reward = IntrinsicReward(envs.single_observation_space, envs.single_action_space, 3, **OPTIONS, bonus=bonus)
    envs, rng = vector.IntrinsicRewardWrapper(envs, **OPTIONS, bonus=bonus), np.random.default_rng(0)
    obs, _ = envs.reset(seed=0)
    for actions in rng.integers(2, size=(80, 3)):
        after, _, terminated, truncated, infos = envs.step(actions)
        next_obs = np.array([infos["final_obs"][i] if terminated[i] else after[i] for i in range(3)])
        paid, obs = reward.step(obs, actions, next_obs, np.ones(3), terminated, truncated), after
        assert paid == approx(infos["intrinsic_reward"], abs=1e-3)
    assert paid.any() and paid.dtype == np.float32


@pytest.mark.parametrize("bonus", NAMES)
@pytest.mark.parametrize("resident_on", [(), ("cpu",)])
def test_tensors_are_paid_as_arrays_are(bonus, resident_on, monkeypatch):
    monkeypatch.setattr(device_steps, "RESIDENT_ON", resident_on)
    arrays, tensors = reward_on_walk(bonus=bonus), reward_on_walk(bonus=bonus)
    for step, same in zip(walk(30), walk(30, place=torch.tensor), strict=True):
        expected, paid = arrays.step(*step), tensors.step(*same)
        assert paid.dtype == torch.float32 and paid.numpy() == approx(expected, abs=2e-3)
    assert expected.any() and tensors.figures() == approx(arrays.figures(), rel=1e-4)
    assert tensors.score(*same[:3]).numpy() == approx(arrays.score(*step[:3]), abs=2e-3)


class NoValueIsRead(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        assert not {"_local_scalar_dense", "nonzero", "masked_select"} & set(str(function).split(".")), function
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("bonus", NAMES)
def test_between_fits_no_tensor_comes_to_the_host(bonus, tensors_stay, monkeypatch):
    reward, steps = reward_on_walk(bonus=bonus, train_freq=10 * COUNT), list(walk(39, place=torch.tensor))
    for step in steps[:30]:
        reward.step(*step)
    for name in ("numpy", "tolist", "cpu"):
        monkeypatch.setattr(torch.Tensor, name, lambda *_, **__: pytest.fail("a tensor was copied to the host"))
    with NoValueIsRead():
        paid = [reward.step(*step, {"success": step[4]}, valid=~step[4]) for step in steps[30:]]
    assert torch.stack(paid).std() > 0.01


def test_a_nan_on_a_device_is_reported_by_the_next_fit_and_is_not_stored(tensors_stay):
    reward, steps = reward_on_walk(), list(walk(12, place=torch.tensor))
    steps[1][2]["arm"][5, 1] = np.nan
    for step in steps[:3]:
        reward.step(*step)
    with pytest.raises(ValueError, match="Env 5: the next observation is nan at entry 1 of 'arm'"):
        reward.step(*steps[3])
    assert len(remembered(reward)) == reward.transitions_seen == 31
    assert all(reward.step(*step).isfinite().all() for step in steps[4:]) and reward.fits


@pytest.mark.parametrize("place", [np.asarray, torch.tensor])
def test_an_invalid_row_pays_and_teaches_nothing(place, tensors_stay, tmp_path):
    reward, valid = reward_on_walk(bonus="surprisal"), np.arange(COUNT) != 2
    for obs, actions, next_obs, *rest in walk(12, place=place):
        next_obs = {**next_obs, "arm": next_obs["arm"] * place(np.float32(np.where(valid, 1, np.nan))[:, None])}
        paid = np.asarray(reward.step(obs, actions, next_obs, *rest, valid=place(valid)))
    reward.save_state(tmp_path / "state")
    assert np.array_equal(paid != 0, valid) and len(remembered(reward)) == reward.transitions_seen == 12 * 7


@pytest.mark.parametrize("bonus", NAMES)
def test_score_takes_any_number_of_rows_and_changes_nothing(bonus):
    reward, twin, steps = reward_on_walk(bonus=bonus), reward_on_walk(bonus=bonus), list(walk(30))
    (data,) = (step[:3] for step in walk(1, 3000))
    for step in steps:
        many = reward.score(*data)
        assert np.array_equal(reward.step(*step), twin.step(*step))
    many, few = reward.score(*data), reward.score(*map_arrays(lambda each: each[:3], data))
    assert many.shape == (3000,) and many.std() > 0.01 and few == approx(many[:3], abs=1e-3)
    assert reward.score(*map_arrays(lambda each: each[:0], data)).shape == (0,)
    # The episodes have just ended, so the next step is a first one.
    assert reward.score(*steps[0][:3]) == approx(reward.step(*steps[0]), abs=1e-5)


def test_score_treats_each_row_as_an_episodes_first_step():
    reward, steps = reward_on_walk(bonus="novelty"), list(walk(27))
    for step in steps:
        reward.step(*step)
    assert (reward.score(*steps[-1][:3]) > reward.step(*steps[-1])).all()


@pytest.mark.parametrize(
    ("argument", "value", "message"),
    [
        (0, {"arm": np.zeros((2, COUNT)), "door": np.ones(COUNT)}, r"obs does not match.*arm has the shape \(2, 8\)"),
        (0, {"arm": np.zeros((COUNT, 2))}, "obs does not match.*door"),
        (1, 0, "actions has 1"),
        (2, {"arm": np.zeros((COUNT, 2)), "door": np.zeros(COUNT)}, "next observation is outside its space"),
        (3, 0.0, "rewards must hold a value for each of the 8 envs"),
        (3, np.full(COUNT, np.inf), "Env 0: the reward is inf"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(argument, value, message):
    reward, step = reward_on_walk(), list(next(walk(1)))
    step[argument] = value
    with pytest.raises(ValueError, match=message):
        reward.step(*step)
    with pytest.raises(ValueError, match="num_envs=8, but obs has 3"):
        reward.step(*next(walk(1, 3)))
    assert reward.transitions_seen == 0


def test_lists_columns_and_one_envs_values_are_taken():
    one, other = (IntrinsicReward(box(2), spaces.Discrete(2), **OPTIONS, bonus="surprisal") for _ in range(2))
    for obs, next_obs in np.random.default_rng(0).normal(size=(40, 2, 2)):
        paid = one.step(obs, 1, next_obs, 0, False, False, {"success": False})
        assert paid == other.step([obs.tolist()], [[1]], [next_obs.tolist()], [[0]], [0.0], [0], [{}])
    assert paid.any()


def test_a_steps_bonus_is_the_callers_to_keep():
    reward = reward_on_walk()
    paid = [(each := reward.step(*step), each.copy()) for step in walk(20)]
    assert all(np.array_equal(*pair) for pair in paid) and paid[-1][0].any()


def test_eta_can_be_set_while_running_or_follow_a_schedule():
    def wrapped(eta):
        return IntrinsicRewardWrapper(gym.make("Pendulum-v1"), **OPTIONS | {"eta": eta})

    steady, changed, scheduled = wrapped(1), wrapped(1), wrapped(lambda seen: seen / 100)
    paid = play(steady, 50)
    play(changed, 40)
    changed.eta = "0.5"
    assert (
        go_on(changed, 10) == approx(paid[40:] / 2) and changed.eta == changed.intrinsic_reward.figures()["eta"] == 0.5
    )
    assert play(scheduled, 50) == approx(paid * np.arange(50) / 100) and paid.any()
    with pytest.raises(ValueError, match="eta must be a finite number"):
        changed.eta = -1
    with pytest.raises(ValueError, match="the function eta returns"):
        play(IntrinsicRewardWrapper(Counter(), eta=lambda seen: None), 1)


@pytest.mark.parametrize(
    ("count", "steps", "batch_size"), [(1, 5000, 128), (100, 50, 128), (4096, 32, 3355), (40960, 32, 4096)]
)
def test_fits_suit_the_number_of_envs(count, steps, batch_size):
    budget = IntrinsicReward(box(48, dtype=np.float32), box(12), count).history.budget
    assert (budget.train_freq / count, budget.batch_size) == (steps, batch_size)


def test_a_step_runs_as_many_lines_for_thousands_of_envs_as_for_hundreds():
    def lines(count):
        reward, steps, events = reward_on_walk(count, train_freq=3 * count, net_arch=[2]), list(walk(12, count)), []

        def trace(frame, event, argument):
            events.append(event)
            return trace

        for step in [*steps[:11], steps[11], *steps[:9]]:  # past the first fits, and with each kernel compiled
            reward.step(*step)
        sys.settrace(trace)
        reward.step(*steps[11], {"is_success": steps[11][4]})
        sys.settrace(None)
        return len(events)

    assert abs(lines(4096) - lines(900)) < 20
