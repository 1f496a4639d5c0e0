"""What is stored of an image."""

import numpy as np
import pytest
from gymnasium import spaces
from helpers import box
from scipy import ndimage

from surprise_wrappers.encoding.spaces import Encoder

FLOAT = np.dtype(np.float32)


def pixels(*shape):
    return spaces.Box(0, 255, shape, np.uint8)


def features_of(frame, space=None, encoder="fixed"):
    return Encoder("observation", space or pixels(*frame.shape), encoder=encoder).encode(frame, FLOAT)[0]


@pytest.mark.parametrize(
    "shape",
    [(7, 7, 3), (3, 7, 7), (9, 40), (84, 84, 4), (4, 84, 84), (4, 32, 32, 3), (4, 3, 32, 32), (210, 160, 3)],
)
def test_images_become_features_that_see_every_corner(shape):
    space = pixels(*shape)
    space.seed(0)
    frames = np.stack([space.sample()] * 3)
    frames[1].flat[0] ^= 128
    frames[2].flat[-1] ^= 128
    encoder = Encoder("observation", space)
    features = encoder.encode(frames, FLOAT)
    assert features.shape[1] <= 128
    assert len(np.unique(features, axis=0)) == 3
    assert np.array_equal(features[2:], encoder.encode(frames[2], FLOAT))


def test_channel_order_does_not_change_the_features():
    frame = np.random.default_rng(0).integers(256, size=(30, 50, 3), dtype=np.uint8)
    last = features_of(frame)
    assert np.array_equal(last, features_of(frame.transpose(2, 0, 1)))


@pytest.mark.parametrize(
    ("shape", "dtype", "scale"),
    [((3, 128, 128), np.float32, 1 / 255), ((48, 64), np.uint16, 200), ((4, 32, 32, 3), np.float64, 1e-4)],
)
def test_floats_depths_and_stacks_are_the_images_that_bytes_are(shape, dtype, scale):
    frames = np.random.default_rng(0).integers(256, size=(3, *shape), dtype=np.uint8)
    as_bytes, other = (
        Encoder("observation", spaces.Box(0, 255, shape, each), encoder="random") for each in (np.uint8, dtype)
    )
    expected = as_bytes.encode(frames, other.dtype)
    features = other.encode((frames * float(scale)).astype(dtype), other.dtype) / scale
    assert expected.shape == (3, 64) and features == pytest.approx(expected, abs=1e-5 * float(np.abs(expected).max()))


def test_a_small_matrix_of_floats_is_no_image():
    assert Encoder("observation", box(10, 31)).width == 310


@pytest.mark.parametrize(("shape", "step"), [((3, 40, 64), 1), ((6, 84, 84), 2), ((1, 1080, 1080), 17)])
def test_centroids_are_each_shades_centre_of_mass(shape, step):
    frame = np.random.default_rng(0).integers(224, size=shape, dtype=np.uint8)
    expected = [
        [*(ndimage.center_of_mass(plane // 32 == shade) for shade in range(7)), (0, 0)]
        for plane in frame[-4:, ::step, ::step]
    ]
    assert features_of(frame)[64:] == pytest.approx(step * np.ravel(expected), rel=1e-5)


def test_one_shade_can_fill_a_large_frame():
    assert features_of(np.zeros((4096, 4096), np.uint8))[64:].tolist() == [2016, 2016] + [0] * 14


def test_the_shades_of_floats_span_their_bounds_and_need_some():
    frame = np.random.default_rng(0).integers(256, size=(32, 32), dtype=np.uint8)
    floats = np.float32(frame / 128 - 1)
    assert np.array_equal(features_of(floats, spaces.Box(-1, 1, (32, 32)))[64:], features_of(frame)[64:])
    assert len(features_of(floats, spaces.Box(0, np.inf, (32, 32)))) == 64


def test_a_thumbnail_holds_the_means_of_blocks():
    frame = np.random.default_rng(0).integers(256, size=(4, 80, 80), dtype=np.uint8)
    expected = frame.reshape(4, 8, 10, 8, 10).mean((2, 4)).ravel()
    assert features_of(frame, encoder="inverse_dynamics") == pytest.approx(expected)
