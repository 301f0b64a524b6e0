"""Time to read one channel through `read`, over that of the format's library called directly.

python -m benchmarks.readers
"""

import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import pyuff
import soundfile
from nptdms import ChannelObject, TdmsFile, TdmsWriter
from scipy.io import loadmat, savemat

from edge_gslsf.recordings import reader

RATE = 25_600
SECONDS = (1, 10, 100)


def audio(subtype, n_channels):
    def write(path, x):
        soundfile.write(path, np.tile(x[:, None], n_channels), RATE, subtype)

    return write, lambda path: soundfile.read(path, dtype="float32", always_2d=True)[0][:, 0], 1


def write_mat(path, x):
    savemat(path, {"de": x, "fe": -x, "fs": RATE}, do_compression=True)


def write_hdf5(path, x):
    with h5py.File(path, "w") as file:
        file.create_dataset("de", data=x[None], compression="gzip")
        file["fs"] = [[RATE]]


def read_hdf5(path):
    with h5py.File(path) as file:
        return file["de"][0]


def write_tdms(path, x):
    with TdmsWriter(path) as writer:
        for part in np.split(x, len(x) // RATE):
            writer.write_segment(
                [ChannelObject("g", name, part, {"wf_increment": 1 / RATE}) for name in "ab"]
            )


def read_tdms(path):
    with TdmsFile.open(path) as file:
        return file["g"]["a"][:]


def write_uff(path, x):
    function = {"type": 58, "binary": 1, "func_type": 1, "data": x, "x": np.arange(len(x)) / RATE}
    nodes = {"rsp_node": 1, "rsp_dir": 3, "ref_node": 0, "ref_dir": 0, "abscissa_spacing": 1}
    kinds = {"abscissa_spec_data_type": 17, "ordinate_spec_data_type": 12, "orddenom_spec_data_type": 0}
    pyuff.UFF(str(path)).write_sets(function | nodes | kinds, "add")


def text(header, delimiter):
    def write(path, x):
        rows = np.column_stack([np.arange(len(x)) / RATE, x, -x])
        np.savetxt(path, rows, "%.6f", delimiter, header=header, comments="")

    def read(path):
        return np.loadtxt(path, delimiter=delimiter, skiprows=header.count("\n") + 1, usecols=(0, 1))[:, 1]

    return write, read, 2


# A file's name, how it is written, how its library reads it, and the channel.
FORMATS = {
    "16-bit mono.wav": audio("PCM_16", 1),
    "24-bit 8-channel.wav": audio("PCM_24", 8),
    "float mono.wav": audio("FLOAT", 1),
    "24-bit stereo.flac": audio("PCM_24", 2),
    "v7.mat": (write_mat, lambda path: loadmat(path, variable_names=["de", "fs"])["de"][0], "de"),
    "v7.3.mat": (write_hdf5, read_hdf5, "de"),
    "vector.npy": (np.save, np.load, 1),
    "packed.npz": (
        lambda path, x: np.savez_compressed(path, de=x, fe=-x),
        lambda path: np.load(path)["de"],
        "de",
    ),
    "waveforms.tdms": (write_tdms, read_tdms, "a"),
    "58b.uff": (write_uff, lambda path: pyuff.UFF(str(path)).read_sets(0)["data"], 1),
    "timed.csv": text("time,de,fe", ","),
    "timed.lvm": text("LabVIEW Measurement\n***End_of_Header***\nX_Value\tde\tfe", "\t"),
}


def compare(path, library, channel):
    """The least CPU time of each side, taken in turn. Both end with float32 samples in memory."""
    sides = (
        lambda: reader.read(path, sample_rate=RATE, channel=channel).read(),
        lambda: np.ascontiguousarray(library(path), np.float32),
    )
    np.testing.assert_array_equal(sides[0](), sides[1]())
    times = []
    while len(times) < 3 or np.sum(times) < 0.3:
        times.append([])
        for side in sides:
            start = time.process_time()
            side()
            times[-1].append(time.process_time() - start)
    ours, theirs = np.min(times, axis=0)
    return f"{ours / theirs:.2f}× ({1000 * ours:.2f} ms)"


def main():
    print("| File at 25.6 kHz |", " | ".join(f"{seconds} s" for seconds in SECONDS), "|")
    print("|---" * (1 + len(SECONDS)) + "|")
    for name, (write, library, channel) in FORMATS.items():
        cells = []
        for seconds in SECONDS:
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder, name), np.random.default_rng(0).normal(0, 0.1, seconds * RATE))
                cells.append(compare(Path(folder, name), library, channel))
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
