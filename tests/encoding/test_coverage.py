"""Coverage, on walks whose cells can be counted by hand."""

import numpy as np
import pytest

from surprise_wrappers.encoding.coverage import BATCH, Coverage, as_entries

# It has a deviation of 1, so cells have a side of 0.5, and it stays in 2 by 2 of them.
START = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]]).repeat(BATCH // 4, 0)
ONWARD = np.array([[x, 1] for x in np.arange(2, 12, 0.5)]).repeat(100, 0)


def counts(path, at, envs=1):
    coverage = Coverage()
    for step in np.asarray(path, float).reshape(-1, envs, path.shape[1]):
        coverage.add(as_entries(step))
    return coverage.counts_at(np.array(at)).tolist()


@pytest.mark.parametrize("units", [1, 1e-4, 300])
def test_each_cell_counts_once_from_its_first_visit_in_any_units(units):
    path = np.concatenate([START, ONWARD, START, ONWARD]) * units + 5 * units
    assert counts(path, [1, BATCH, BATCH + 100, BATCH + 101, BATCH + 2000, len(path)]) == [1, 4, 5, 6, 24, 24]


def test_white_noise_is_left_out():
    path = np.concatenate([START, ONWARD])
    noise = np.random.default_rng(0).normal(size=(len(path), 3))
    assert counts(np.insert(noise, [0, 2], path, 1), [len(path)]) == [24]


def test_an_entry_that_starts_still_counts_when_it_moves():
    path = np.concatenate([START, START]) * [1, 0]
    path[-10:, 1] = 1
    assert counts(path, [BATCH, len(path)]) == [2, 3]


def test_one_entry_and_many_envs():
    assert counts(np.tile(np.arange(4).repeat(64), 8)[:, None], [BATCH], envs=64) == [4]


@pytest.mark.parametrize("shape", [(1, 41, 81, 3), (1, 3, 41, 81), (1, 41, 81)])
def test_an_image_is_its_centre_of_brightness(shape):
    image = np.zeros(shape, np.uint8)
    (image[0, 10, 60] if shape[-1] == 3 else image[..., 10, 60])[...] = 255
    entries = as_entries({"flag": np.array([7]), "image": image})
    assert entries.tolist() == [pytest.approx([7, 0.25, 0.75])]
