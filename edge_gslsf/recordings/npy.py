"""NumPy's .npy and .npz files."""

import zipfile
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from edge_gslsf.errors import InputError
from edge_gslsf.recordings.channel import HEAD, Column, check_size
from edge_gslsf.recordings.tree import KEPT_BYTES, Loader, Vector, find_channels


def read(path: Path) -> list[Column]:
    try:
        if _is_archive(path):
            return _read_archive(path)
        # A large file is mapped anew for each read, so that what has been read leaves memory.
        if path.stat().st_size > KEPT_BYTES:
            return find_channels([lambda: {"": np.load(path, mmap_mode="r")}])
        array = {"": np.load(path, mmap_mode="r").view(np.ndarray)}
        return find_channels([lambda: array])
    except ValueError as error:
        if "object" not in str(error).casefold():
            raise
        raise InputError("it holds pickled objects, which are unsafe to load; save plain arrays") from None


def _is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _read_archive(path: Path) -> list[Column]:
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        if not members:
            raise InputError("this is a workbook or an archive; save the sheet as CSV, or unpack the archive")
        check_size(max(member.file_size for member in members), "its largest array")

        @lru_cache(maxsize=None if sum(member.file_size for member in members) < KEPT_BYTES else 1)
        def load(name: str) -> dict[str, Any]:
            with np.load(path) as arrays:
                return {name: arrays[name]}

        def preview(name: str) -> Loader | Vector:
            with archive.open(f"{name}.npy") as file:
                if np.lib.format.read_magic(file) == (1, 0):
                    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
                    if len(shape) == 1 and shape[0] > HEAD and dtype.kind in "fiu":
                        head = np.frombuffer(file.read(HEAD * dtype.itemsize), dtype)
                        return Vector(name, shape[0], head, partial(load, name))
            return partial(load, name)

        return find_channels(preview(member.filename.removesuffix(".npy")) for member in members)
