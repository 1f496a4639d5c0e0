"""Each array of each kind of file is spoilt in turn. The load must raise a ValueError and change nothing."""

import io
import json
import zipfile

import numpy as np
import pytest
import released
from helpers import TESTS

from surprise_wrappers import OptionLearner

SAMPLES = TESTS / "data" / "0.1.0"


def spoilt(path):
    with np.load(path) as archive:
        arrays = dict(archive)
    for name, array in arrays.items():
        if name == "header" or not array.size:
            continue
        yield name, arrays | {name: array[None]}
        if array.ndim and array.shape[-1] > 1:
            yield name, arrays | {name: array[..., :-1]} if name != "auto_tables" else arrays | {name: array[:1]}
        if array.dtype.kind == "f":
            for value in (np.nan, np.inf):
                (copy := array.copy()).flat[-1] = value
                yield name, arrays | {name: copy}


def write(path, arrays):
    with path.open("wb") as file:
        np.savez(file, **arrays)
    return path


@pytest.mark.parametrize("name", ["auto", "prioritized", "rnd", "random", "salient_event"])
@pytest.mark.parametrize("version", ["0.1.0", "present"])
def test_a_state_with_a_wrong_shape_or_a_nan(name, version, tmp_path):
    env, twin, path = released.wrapper(name), released.wrapper(name), SAMPLES / f"{name}.npz"
    released.bonuses(env, 110), released.bonuses(twin, 110)
    if version == "present":
        env.save_state(path := tmp_path / "whole")
    for array, arrays in spoilt(path):
        with pytest.raises(ValueError, match=r"damaged|different"):
            env.load_state(write(tmp_path / "spoilt", arrays))
            pytest.fail(f"{array} was accepted with the shape {arrays[array].shape}")
    assert released.bonuses(env) == released.bonuses(twin)


def test_skills_with_a_wrong_shape_or_a_nan(tmp_path):
    for array, arrays in spoilt(SAMPLES / "skills.npz"):
        with pytest.raises(ValueError, match="damaged"):
            OptionLearner.load(write(tmp_path / "spoilt", arrays))
            pytest.fail(f"{array} was accepted")


@pytest.mark.parametrize("value", [-1, 10**9])
@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("skills", "endings"),
        ("skills", "first_ending"),
        ("salient_event", "bonus.own.repertoire.endings"),
        ("auto", "bonus.bonus.handover.novelty.own.places"),
        ("auto", "bonus.bonus.handover.novelty.own.episodes.lengths"),
    ],
)
def test_an_index_out_of_range(name, array, value, tmp_path):
    path, load = SAMPLES / "skills.npz", OptionLearner.load
    if name != "skills":
        released.bonuses(env := released.wrapper(name), 110)
        env.save_state(path := tmp_path / "whole")
        load = env.load_state
    with np.load(path) as archive:
        arrays = dict(archive)
    arrays[array][-1] = value
    with pytest.raises(ValueError, match="damaged"):
        load(write(tmp_path / "spoilt", arrays))


LOADERS = {"surprisal": lambda path: released.wrapper("surprisal").load_state(path), "skills": OptionLearner.load}


@pytest.mark.parametrize("name", LOADERS)
def test_a_flipped_bit_at_the_end_of_any_member(name, tmp_path):
    data = (SAMPLES / f"{name}.npz").read_bytes()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        ends = [
            data.index(archive.read(member), member.header_offset) + member.file_size for member in archive.infolist()
        ]
    for end in ends:
        (tmp_path / "spoilt").write_bytes(data[: end - 1] + bytes([data[end - 1] ^ 1]) + data[end:])
        with pytest.raises(ValueError, match="CRC"):
            LOADERS[name](tmp_path / "spoilt")


@pytest.mark.parametrize("name", LOADERS)
def test_a_member_that_declares_too_much_is_refused_unread(name, tmp_path):
    for lie, message in [("in the zip", "declares"), ("in the array", "damaged")]:
        (path := tmp_path / "spoilt").write_bytes((SAMPLES / f"{name}.npz").read_bytes())
        np.lib.format.write_array_header_1_0(
            header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (2**40,)}
        )
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("extra.npy", header.getvalue())
            if lie == "in the zip":
                archive.getinfo("extra.npy").file_size = 2**30
        with pytest.raises(ValueError, match=message):
            LOADERS[name](path)


@pytest.mark.parametrize(
    "change", [{"rng": 3}, {"transitions_seen": "many"}, {"scale": [0, 1, 0, 0]}, {"identity": []}]
)
def test_a_bad_header(change, tmp_path):
    with np.load(SAMPLES / "surprisal.npz") as archive:
        header = json.dumps(json.loads(archive["header"].tobytes()) | change)
        arrays = {**archive, "header": np.frombuffer(header.encode(), np.uint8)}
    with pytest.raises(ValueError, match="damaged"):
        LOADERS["surprisal"](write(tmp_path / "spoilt", arrays))
