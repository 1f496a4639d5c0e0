"""SwimmerGather's objects, sensors and rewards."""

import math

import gymnasium as gym
import numpy as np
import pytest
import surprise_envs  # noqa: F401
from pytest import approx

GATHER = "surprise/SwimmerGather-v0"


def placed(x, y, heading=0.0, seed=0, **kwargs):
    env = gym.make(GATHER, **kwargs).unwrapped
    env.reset(seed=seed)
    return move(env, x, y, heading)


def move(env, x, y, heading=0.0):
    env.set_state(np.array([x, y, heading, 0, 0.0]), np.zeros(5))
    return env


def test_the_body_is_the_sparse_swimmers():
    gather, swimmer = gym.make(GATHER), gym.make("surprise/SparseSwimmer-v0")
    assert np.array_equal(gather.reset(seed=3)[0][:13], swimmer.reset(seed=3)[0])
    for action in np.random.default_rng(0).uniform(-1, 1, (50, 2)):
        obs = gather.step(action)[0]
        assert obs.shape == (33,) and np.array_equal(obs[:13], swimmer.step(action)[0])


def test_objects_lie_on_distinct_grid_points_away_from_the_start():
    env, seen = gym.make(GATHER).unwrapped, set()
    for seed in range(30):
        env.reset(seed=seed)
        places = {(place.real, place.imag) for place in env.objects.places[0]}
        assert len(places) == 16
        seen |= places
    grid = range(-6, 5, 2)
    assert seen == {(x, y) for x in grid for y in grid if math.hypot(x, y) >= 2}


@pytest.mark.parametrize("seed", range(10))
def test_sensors_against_a_loop_over_the_objects(seed):
    env = placed(*np.random.default_rng(seed).uniform([-5, -5, -20], [3, 3, 20]), seed=seed)
    obs = env.step(np.zeros(2))[0]
    expected = np.zeros((2, 10))
    for index, place in enumerate(env.objects.places[0]):
        dx, dy = place.real - obs[10], place.imag - obs[11]
        bearing = math.degrees(math.remainder(math.atan2(dy, dx) - obs[2], math.tau))
        if abs(bearing) < 90 and 1 < math.hypot(dx, dy) < 6:
            sensor = index // 8, int((bearing + 90) / 18)
            expected[sensor] = max(expected[sensor], 1 - math.hypot(dx, dy) / 6)
    assert obs[13:] == approx(expected.ravel())


def test_each_object_pays_once_within_reach_and_the_last_ends_the_episode():
    env, outcomes = placed(0, 0), []
    for place in env.objects.places[0]:
        assert move(env, place.real + 0.75, place.imag + 0.75).step(np.zeros(2))[1] == 0
        obs, *outcome, _, _ = move(env, place.real + 0.65, place.imag + 0.65).step(np.zeros(2))
        outcomes.append(outcome)
        assert env.step(np.zeros(2))[1] == 0
    assert outcomes == [[1, False]] * 8 + [[-1, False]] * 7 + [[-1, True]]
    assert not obs[13:].any()


def test_the_native_env_takes_objects_from_the_right_swimmer():
    envs = gym.make_vec(GATHER, 2)
    envs.reset(seed=0)
    bomb = envs.objects.places[1, 8]
    envs.batch.qpos[1, :2] = bomb.real, bomb.imag
    envs.batch.forward()
    assert [envs.step(np.zeros((2, 2)))[1].tolist() for _ in range(2)] == [[0, -1], [0, 0]]


def test_objects_are_drawn_until_they_are_taken():
    def green_and_red():
        red, green, _ = np.moveaxis(env.render().astype(int), 2, 0)
        return (green > red + 60).sum() > 300, (red > 3 * green + 30).sum() > 300

    with placed(0, 0, render_mode="rgb_array") as env:
        assert green_and_red() == (True, True)
        env.objects.left[0, :8] = False
        assert green_and_red() == (False, True)
