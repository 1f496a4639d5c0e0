"""Files that earlier releases saved open whole."""

import json

import numpy as np
import pytest
import released
from gymnasium import spaces
from helpers import QUICK, TESTS, Replay, box, remembered
from pytest import approx
from stable_baselines3 import PPO

from surprise_wrappers import IntrinsicRewardCallback, IntrinsicRewardWrapper, OptionLearner, PrioritizedReplayCallback

SAMPLES = TESTS / "data" / "0.1.0"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
OPTIONS = {**QUICK, "bonus": "learning_progress", "lag": 2}


@pytest.mark.parametrize("name", [name for name in released.STATES if not name.startswith("auto")])
def test_a_state_pays_what_it_did_and_can_be_saved_again(name, tmp_path):
    (env := released.wrapper(name)).load_state(SAMPLES / f"{name}.npz")
    env.save_state(tmp_path / "again")
    (again := released.wrapper(name)).load_state(tmp_path / "again")
    paid, until_fit = released.bonuses(env), 18
    assert paid[:until_fit] == approx(EXPECTED[name][:until_fit], abs=1e-4)
    # Conjugate gradients magnify rounding, which differs between CPUs.
    assert paid == released.bonuses(again) == approx(EXPECTED[name], abs=1e-4, rel=0.05 * (name == "paper"))


@pytest.mark.parametrize("name", ["auto", "auto_vector"])
def test_the_default_goes_on_with_its_model_its_memory_and_its_weight(name):
    (env := released.wrapper(name)).load_state(SAMPLES / f"{name}.npz")
    reward = env.intrinsic_reward
    with np.load(SAMPLES / f"{name}.npz") as old:
        assert np.array_equal(reward.context.model.weights, old["model_weights"])
        assert len(remembered(env)) == len(old["memory"]) + len(old["waiting"]) == 94
        assert reward.figures()["eta"] == approx(2 ** (-old["auto_tally"][1] / 10))
    assert reward.bonus.sources()["novelty_share"].bonus.visits.any()
    assert np.all(released.bonuses(env))


def test_an_agents_zip():
    # The spaces and schedules in a zip are pickles of other libraries' objects, and not ours to keep readable.
    env = released.wrapper("lag")
    theirs = {"observation_space": env.observation_space, "action_space": env.action_space, "_last_obs": None}
    agent = PPO.load(SAMPLES / "agent.zip", env, custom_objects=theirs, device="cpu")
    agent.learn(0, IntrinsicRewardCallback())
    assert released.bonuses(env) == approx(EXPECTED["agent"], abs=1e-4)


def test_skills():
    assert released.skills_go_on(OptionLearner.load(SAMPLES / "skills.npz")) == approx(EXPECTED["skills"], abs=1e-6)


def test_a_prioritized_buffer():
    (agent := released.prioritized_agent()).load_replay_buffer(SAMPLES / "buffer.pkl")
    assert agent.replay_buffer.sampler.errors == approx(EXPECTED["buffer"], abs=1e-6)
    assert agent.learn(110, PrioritizedReplayCallback()).replay_buffer.sampler.errors != approx(EXPECTED["buffer"])


def mixed_wrapper(**options):
    """The wrapper behind the samples in data/, saved after ``play(env, 70)``."""
    space = spaces.Dict(frame=spaces.Box(0, 255, (8, 8, 3), np.uint8), door=spaces.Discrete(3), arm=box(2))
    rng = np.random.RandomState(0)
    frames = rng.randint(256, size=(71, 8, 8, 3)).astype(np.uint8)
    observations = [{"frame": frame, "door": rng.randint(3), "arm": rng.randn(2)} for frame in frames]
    env = Replay(observations, observation_space=space)
    return IntrinsicRewardWrapper(env, **{**OPTIONS, "net_arch": [4], "buffer_size": 20, **options})


def fixed_steps(env):
    env.reset()
    return [env.step(np.array([0.5]))[4]["intrinsic_reward"] for _ in range(30)]


@pytest.mark.parametrize(("version", "options"), [(1, {}), (2, {"preset": "paper", "eta": 1})])
def test_every_format_still_opens(version, options):
    (env := mixed_wrapper(**options)).load_state(TESTS / "data" / f"state_v{version}.npz")
    assert len(remembered(env)) == 26
    expected = json.loads((TESTS / "data" / f"state_v{version}_bonuses.json").read_text())
    assert fixed_steps(env) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("directly", [False, True])
def test_a_wrapper_takes_up_a_model_of_single_pixels_in_mid_episode_and_leaves_it_again(directly, tmp_path):
    released.bonuses(env := released.wrapper("float_image"), 40)
    env.save_state(tmp_path / "features")
    for path, width in [(SAMPLES / "float_image.npz", 1024), (tmp_path / "features", 80)]:
        (env.intrinsic_reward if directly else env).load_state(path)
        paid = [env.step(0)[4]["intrinsic_reward"] for _ in range(2)]
        assert env.intrinsic_reward.encoder.layout.obs_width == width and paid[0] == 0 != paid[1]
