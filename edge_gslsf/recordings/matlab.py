"""MAT files: versions 4 to 7 through SciPy, a variable at a time, and 7.3, which is HDF5."""

import io
import struct
import zlib
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from edge_gslsf.recordings.channel import Channel, check_size, truncated
from edge_gslsf.recordings.tree import KEPT_BYTES, find_channels

_HEADER = 128
_COMPRESSED = 15


def read(path: Path) -> list[Channel]:
    with path.open("rb") as file:
        header = file.read(_HEADER)
        if header.startswith((b"MATLAB 7.3", b"\x89HDF")):
            import h5py

            variables = _from_hdf5(h5py.File(path, locking=False))
            return find_channels([lambda: variables])
        size = path.stat().st_size
        if header.endswith((b"IM", b"MI")):
            spans = list(_variables(file, "<" if header.endswith(b"IM") else ">", size))
        else:  # version 4 has no header
            header, spans = b"", [(0, size, size)]
    unpacked = [span[2] for span in spans]
    check_size(max(unpacked, default=0), "its largest variable")

    @lru_cache(maxsize=None if sum(unpacked) < KEPT_BYTES else 1)
    def load(start: int, length: int) -> dict[str, Any]:
        from scipy.io import loadmat

        with path.open("rb") as file:
            file.seek(start)
            return loadmat(io.BytesIO(header + file.read(length)), simplify_cells=True)

    return _without_repeats(find_channels(partial(load, start, length) for start, length, _ in spans))


def _variables(file: BinaryIO, order: str, size: int) -> Iterator[tuple[int, int, int]]:
    """Each variable's start, length and unpacked length, which SciPy does not tell for a struct."""
    start = _HEADER
    while start + 8 <= size:
        file.seek(start)
        kind, length = struct.unpack(f"{order}II", file.read(8))
        if start + 8 + length > size:
            raise truncated(f"{size:,} of at least {start + 8 + length:,} bytes")
        if not length:
            return
        unpacked = length
        if kind == _COMPRESSED:
            _, unpacked = struct.unpack(f"{order}II", zlib.decompressobj().decompress(file.read(1024), 8))
        yield start, 8 + length, unpacked
        start += 8 + length


def _without_repeats(channels: list[Channel]) -> list[Channel]:
    """Some analysers write a variable full of zeros, and then write it again with the samples."""
    last = {channel.name: channel for channel in channels}
    return [channel for channel in channels if last[channel.name] is channel or np.any(channel.head)]


def _from_hdf5(node: Any) -> Any:
    """Structs as dictionaries, cells as lists and text as strings. Numbers stay on disk."""
    if hasattr(node, "keys"):
        fields = {name: _from_hdf5(node[name]) for name in node if not name.startswith("#")}
        # An array of structs is stored field by field, in lists that have no class of their own.
        if fields and all(
            isinstance(fields[f], list) and "MATLAB_class" not in node[f].attrs for f in fields
        ):
            return [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)]
        return fields
    if node.attrs.get("MATLAB_empty"):
        return None
    if node.attrs.get("MATLAB_class") in (b"char", "char"):
        return "".join(map(chr, node[()].ravel())) if node.size < 1000 else None
    if node.dtype.names == ("real", "imag"):
        return np.broadcast_to(0j, node.shape)
    if node.dtype.kind == "O" and node.dtype.metadata.get("ref"):
        return [_from_hdf5(node.file[reference]) for reference in node[()].ravel()]
    return node
