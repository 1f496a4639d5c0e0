"""The container of everything that we save: a NumPy ``.npz`` archive with a JSON header, read without pickle."""

import io
import json
import os
import uuid
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from surprise_wrappers.support.state import require

LARGEST_HEADER = 2**28  # bytes

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


class Refused(ValueError):
    """A file that is whole, but cannot be opened here."""


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """``np.load`` would allocate whatever shape a member declares, and can stop short of its checksum."""
    data = io.BytesIO(archive.read(name))
    version = np.lib.format.read_magic(data)
    read_header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    shape, fortran_order, dtype = read_header(data)
    require(not dtype.hasobject, f"{name} holds pickled objects")
    return np.frombuffer(data.getbuffer()[data.tell() :], dtype).reshape(shape, order="F" if fortran_order else "C")


def require_finite(arrays: Mapping[str, np.ndarray]) -> None:
    for name, array in arrays.items():
        require(array.dtype.kind not in "fc" or np.isfinite(array).all(), f"{name} holds a NaN or an infinity")


class Format(NamedTuple):
    name: str
    version: int
    writer: str  # what a user calls to make such a file

    def write(self, file: IO[bytes], header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        text = json.dumps({"format": self.name, "version": self.version, **header})
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)

    @contextmanager
    def reading(self, file: IO[bytes], source: str, cap: Callable[[Header], int]) -> Iterator[tuple[Header, Arrays]]:
        """The file's contents, unless its arrays take over ``cap`` bytes. Any fault in their use is a ValueError."""
        try:
            with zipfile.ZipFile(file) as archive:
                sizes = {member.filename: member.file_size for member in archive.infolist()}
                require(sizes.pop("header.npy") <= LARGEST_HEADER, "its header is too large")
                header = json.loads(_array(archive, "header.npy").tobytes())
                require(header["format"] == self.name, "wrong format name")
                if header["version"] > self.version:
                    raise Refused(f"has format version {header['version']}. Upgrade surprise-wrappers to read it.")
                if (size := sum(sizes.values())) > (most := cap(header)):
                    raise Refused(f"declares {size:,} bytes, but max_memory leaves room for {most:,}.")
                arrays = {name.removesuffix(".npy"): _array(archive, name) for name in sizes}
            yield header, arrays
        except Refused as error:
            raise ValueError(f"{source} {error}") from None
        except Exception as error:  # zipfile, zlib, NumPy and torch each have errors of their own
            fault = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{source} is damaged, or was not written by {self.writer} ({fault}).") from error


def write_atomically(path: str | os.PathLike[str], write: Callable[[IO[bytes]], None]) -> None:
    """Whatever happens, ``path`` holds either its old contents or all of the new."""
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
