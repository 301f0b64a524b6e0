"""NumPy's .npy and .npz files."""

import zipfile
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from edge_gslsf.errors import InputError
from edge_gslsf.recordings.channel import Channel, check_size
from edge_gslsf.recordings.tree import KEPT_BYTES, find_channels


def read(path: Path) -> list[Channel]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"PK"
    try:
        # The file is mapped anew for each read, so that what has been read leaves memory.
        return _read_archive(path) if zipped else find_channels([lambda: {"": np.load(path, mmap_mode="r")}])
    except ValueError as error:
        if "object" not in str(error).casefold():
            raise
        raise InputError(
            "it holds pickled objects, which are unsafe to load; save arrays of numbers"
        ) from None


def _read_archive(path: Path) -> list[Channel]:
    with zipfile.ZipFile(path) as archive:
        sizes = {
            item.filename: item.file_size for item in archive.infolist() if item.filename.endswith(".npy")
        }
    if not sizes:
        raise InputError("this is a workbook or an archive; save the sheet as CSV, or unpack the archive")
    check_size(max(sizes.values()), "its largest array")

    @lru_cache(maxsize=None if sum(sizes.values()) < KEPT_BYTES else 1)
    def load(member: str) -> dict[str, Any]:
        with np.load(path) as arrays:
            return {member.removesuffix(".npy"): arrays[member]}

    return find_channels(partial(load, member) for member in sizes)
