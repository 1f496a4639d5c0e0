"""Prioritized sampling against the formulas of Schaul et al., and in the model's memory."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import QUICK, Replay, go_on, play
from pytest import approx
from scipy import stats

from surprise_wrappers import IntrinsicRewardWrapper
from surprise_wrappers.cli import main
from surprise_wrappers.experiments.cliffwalk import METHODS, all_transitions, updates_needed
from surprise_wrappers.models.fit import Minibatch
from surprise_wrappers.models.memory import PrioritizedMemory
from surprise_wrappers.replay.sampler import PrioritySampler

both = pytest.mark.parametrize("variant", ["proportional", "rank"])


def chances(variant, errors):
    errors = np.abs(errors)
    if variant == "proportional":
        masses = (errors + 1e-6) ** 0.6
    else:
        by_rank = stats.rankdata(-errors, "ordinal") ** -0.7
        masses = np.array([by_rank[errors == error].mean() for error in errors])
    return masses / masses.sum()


def filled(variant, errors, **options):
    sampler = PrioritySampler(len(errors), variant=variant, **options)
    sampler.add(0, len(errors))
    sampler.update(np.arange(len(errors)), errors)
    return sampler


@both
@pytest.mark.parametrize("seed", range(6))
def test_any_history_gives_the_formulas_frequencies_and_weights(variant, seed):
    """Batches of several envs wrap around, and updates repeat indices and tie errors."""
    rng = np.random.default_rng(seed)
    capacity, envs = int(rng.integers(4, 90)), int(rng.integers(1, 5))
    sampler, errors, highest, head = PrioritySampler(capacity, variant=variant), {}, 1.0, 0
    for step in range(60):
        sampler.add(head, envs)
        for _ in range(envs):
            errors[head], head = highest, (head + 1) % capacity
        indices, new = rng.integers(len(errors), size=6), rng.integers(-60, 60, 6) / 16
        sampler.update(indices, new)
        errors |= dict(zip(indices.tolist(), new, strict=True))
        highest = max(highest, *abs(new))
        if step % 10 == 0:
            expected = chances(variant, [errors[i] for i in range(len(errors))])
            drawn, weights = sampler.draw(rng.random(20_000), progress=0.5)
            # Stratified draws miss an expected count by less than 2.
            assert np.bincount(drawn, minlength=len(errors)) == approx(20_000 * expected, abs=2)
            formula = (len(errors) * expected) ** -{"proportional": 0.7, "rank": 0.75}[variant]
            assert weights == approx((formula / formula.max())[drawn], rel=1e-5)


@both
def test_small_batches_are_random_and_beta_one_removes_the_bias(variant):
    rng = np.random.default_rng(0)
    errors = np.arange(1.0, 21) ** 2
    sampler = filled(variant, errors)
    drawn, weights = map(np.concatenate, zip(*(sampler.draw(rng.random(2), 1) for _ in range(10_000)), strict=True))
    assert stats.chisquare(np.bincount(drawn), 20_000 * chances(variant, errors)).pvalue > 0.01
    assert errors[drawn].mean() > 1.3 * errors.mean()
    assert np.average(errors[drawn], weights=weights) == approx(errors.mean(), rel=0.02)


@both
def test_alpha_zero_is_uniform_with_one_draw_a_segment(variant):
    rng = np.random.default_rng(0)
    drawn, weights = filled(variant, rng.random(50), alpha=0).draw(rng.random(50), 0)
    assert sorted(drawn) == list(range(50)) and (weights == 1).all()


@both
def test_the_extreme_draws_stay_in_use(variant):
    sampler = PrioritySampler(100, variant=variant)
    sampler.add(0, 3)
    sampler.update([0, 1, 2], [1e38, 0, 1e-30])
    for edge in (0, 1 - 2**-53):
        drawn, weights = sampler.draw(np.full(7, edge), 1)
        assert drawn.max() < 3 and np.isfinite(weights).all()


def test_ranks_stay_exact_when_their_pool_is_compacted():
    rng = np.random.default_rng(0)
    sampler = filled("rank", np.ones(3000))
    for level in range(1, 200):  # each level makes new groups grow, and leaves the old ones' room behind
        errors = level + rng.integers(4, size=3000) / 4
        sampler.update(np.arange(3000), errors)
    counts = np.bincount(sampler.draw(rng.random(300_000), 0)[0])
    assert counts == approx(300_000 * chances("rank", errors), abs=2)


@both
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_bad_priority_or_index_changes_nothing(variant, bad):
    sampler = filled(variant, [1.0, 2.0, 3.0])
    with pytest.raises(ValueError, match="must be finite"):
        sampler.update([0, 1], [9, bad])
    with pytest.raises(IndexError, match="0 to 2"):
        sampler.update([0, 3], [9, 9])
    assert sampler.errors.tolist() == [1, 2, 3] and sampler.highest == 3


def test_the_models_minibatches_favour_errors_and_their_weights_undo_it():
    memory, rng = PrioritizedMemory(10, 1), np.random.default_rng(0)
    for start in (0, 7):
        memory.add(np.arange(start, start + 7, dtype=np.float32)[:, None])
    memory.reprioritize(lambda rows: rows[:, 0] ** 3, 4)
    memory.progress, held = 1, np.arange(4, 14)
    minibatch = Minibatch.on(torch.device("cpu"), *next(memory.draws(rng, 1, 5000)))
    values = minibatch.rows[:, 0]
    assert np.bincount(values.int())[4:] == approx(5000 * chances("proportional", held**3), abs=2)
    assert minibatch.mean(values).item() == approx(held.mean(), rel=1e-3)
    assert abs(values[:500].mean() - values.mean()) < 0.5  # the paper's fit takes the first rows as a sample


@pytest.mark.parametrize("fit", ["adam", "trust_region"])
def test_priorities_are_the_models_errors(fit):
    observations = np.cumsum(np.where(np.arange(65) == 40, 9.0, 0.1))[:, None]
    env = IntrinsicRewardWrapper(Replay(observations), **QUICK | {"train_freq": 64}, replay="prioritized", fit=fit)
    play(env, 64)
    history, model = env.intrinsic_reward.history, env.intrinsic_reward.context.model
    assert history.memory.sampler.errors == approx(model.prediction_errors(*history.stored())[0])
    assert history.memory.sampler.errors.argmax() == 39


@pytest.mark.parametrize("steps", [10, 70, 250])
def test_a_prioritized_wrapper_resumes_exactly(tmp_path, steps):
    options = QUICK | {"replay": "prioritized", "buffer_size": 100, "learning_starts": 90}
    first, second = (IntrinsicRewardWrapper(gym.make("Pendulum-v1"), **options) for _ in range(2))
    play(first, steps)
    first.save_state(tmp_path / "state")
    second.load_state(tmp_path / "state")
    assert np.array_equal(play(first, 200, seed=1), play(second, 200, seed=1))


@pytest.mark.parametrize(("saved", "loaded"), [("uniform", "prioritized"), ("prioritized", "uniform")])
def test_a_state_moves_between_kinds_of_replay(tmp_path, saved, loaded):
    first, second = (IntrinsicRewardWrapper(gym.make("Pendulum-v1"), **QUICK, replay=kind) for kind in (saved, loaded))
    play(first, 64)
    first.save_state(tmp_path / "state")
    second.load_state(tmp_path / "state")
    assert np.array_equal(play(first, 32, seed=1), play(second, 32, seed=1))
    assert not np.array_equal(go_on(first, 32), go_on(second, 32))


def test_the_cliffwalk_pays_one_sequence_of_actions():
    env = gym.make("surprise/BlindCliffwalk-v0", n=4)
    env.reset()
    steps = [env.step(action)[:3] for action in (0, 1, 0, 1)]
    assert steps == [(1, 0, False), (2, 0, False), (3, 0, False), (0, 1, True)]
    env.reset()
    assert [env.step(0)[1:3] for _ in range(2)] == [(0, False), (0, True)]
    memory = all_transitions(7)
    assert len(memory) == 2**8 - 2 and sum(reward for *_, reward, _ in memory) == 1


def test_priorities_learn_the_cliffwalk_sooner(tmp_path, capsys):
    memory = all_transitions(8)
    uniform, *others = (np.median([updates_needed(memory, 8, way, seed) for seed in range(3)]) for way in METHODS)
    assert uniform > 2 * max(others)
    assert main(["cliffwalk", "--max-n", "3", "--seeds", "2", "--out", str(tmp_path)]) == 0
    assert len((tmp_path / "cliffwalk.csv").read_text().splitlines()) == 13 and (tmp_path / "cliffwalk.png").exists()
    assert main(["cliffwalk", "--max-n", "40", "--out", str(tmp_path)]) == 2 and "2 to 16" in capsys.readouterr().err
