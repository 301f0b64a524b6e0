"""The container of a model: a NumPy archive of plain arrays and a JSON header, under one content hash."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.atomic import replacing
from edge_gslsf.errors import InputError

FORMAT = "edge-gslsf model"
VERSION = 1
MAX_BYTES = 256 << 20


def content_hash(header: dict[str, Any], arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def write(path: Path, header: dict[str, Any], arrays: dict[str, Array]) -> None:
    label = {"format": FORMAT, "version": VERSION, "sha256": content_hash(header, arrays), "model": header}
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, header=np.bytes_(json.dumps(label).encode()), **arrays)


def read(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    foreign = InputError(f"{path} is not an edge-gslsf model; make one with 'edge-gslsf train'")
    damaged = InputError(f"{path} is damaged; copy the model again, or train a new one")
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise foreign if file.tell() else damaged
        file.seek(0)
        try:
            archive = np.load(file, allow_pickle=False)
            if "header" not in archive or sum(item.file_size for item in archive.zip.filelist) > MAX_BYTES:
                raise foreign
            label = json.loads(archive["header"].tobytes())
            if label.get("format") != FORMAT:
                raise foreign
            if label["version"] > VERSION:
                raise InputError(
                    f"{path} has model format {label['version']}, from a newer release; upgrade edge-gslsf"
                )
            arrays = {name: archive[name] for name in archive if name != "header"}
            intact = content_hash(label["model"], arrays) == label["sha256"]
        except InputError:
            raise
        except Exception as error:  # a damaged archive can fail anywhere in zipfile, NumPy or json
            raise damaged from error
    if not intact:
        raise damaged
    return label["model"], arrays
