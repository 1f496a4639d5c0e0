"""The container of everything that we save: a NumPy ``.npz`` archive with a JSON header, read without pickle."""

import io
import json
import os
import uuid
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np


class Format(NamedTuple):
    name: str
    version: int
    writer: str  # what a user calls to make such a file

    def write(self, file: IO[bytes], header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        text = json.dumps({"format": self.name, "version": self.version, **header})
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)

    def read(self, data: bytes, source: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
                arrays = dict(archive)
            header = json.loads(arrays.pop("header").tobytes())
            if header["format"] != self.name:
                raise ValueError("wrong format name")
        except (zipfile.BadZipFile, ValueError, LookupError, EOFError, OSError, RuntimeError) as error:
            raise ValueError(f"{source} is damaged, or was not written by {self.writer} ({error}).") from error
        if header["version"] > self.version:
            raise ValueError(f"{source} has format version {header['version']}. Upgrade surprise-wrappers to read it.")
        return header, arrays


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
