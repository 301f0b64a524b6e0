"""`prepare FOLDER` trains and computes here. `verify FOLDER` must get the same results on arm64."""

import platform
import re
import sys
from pathlib import Path

import numpy as np

from edge_gslsf import load
from edge_gslsf.simulator import simulate
from edge_gslsf_kernels import features, softmax, sparse_filtering

RECIPES = "paper", "field"
FAULTS = None, "inner_race", "outer_race"
RATE, WINDOW = 12_000, 1_200
TOLERANCE = 1e-4
KERNELS = features.forward, sparse_filtering._accumulate, softmax._accumulate
MIN_SUMS = 16  # a loop with fewer multiply-adds is not a register tile


def prepare(folder):
    from edge_gslsf import GSLSF

    def windows(**machine):
        signals = [simulate(1, RATE, fault, **machine) for fault in FAULTS]
        return np.concatenate(signals).reshape(-1, WINDOW)

    labels = np.repeat([fault or "normal" for fault in FAULTS], RATE // WINDOW)
    for recipe in RECIPES:
        GSLSF(RATE, recipe=recipe, random_state=0).fit(windows(), labels).save(folder / f"{recipe}.npz")
    # Faint faults give probabilities well inside (0, 1), where a difference would show.
    unseen = [windows(severity=severity, seed=1) for severity in (0.05, 0.1, 0.2, 0.4, 1)]
    np.save(folder / "windows.npy", np.concatenate(unseen))
    np.savez(folder / "expected.npz", **compute(folder))


def compute(folder):
    windows = np.load(folder / "windows.npy")
    results = {}
    for recipe in RECIPES:
        model = load(folder / f"{recipe}.npz")
        results[f"{recipe} features"] = model.transform(windows)
        results[f"{recipe} probabilities"] = model.predict_proba(windows)

    rng = np.random.default_rng(0)
    segments = windows[-3:].reshape(-1, 40)
    objective = sparse_filtering.SparseFiltering(segments, segments.T.astype(float) @ segments, np.eye(40))
    results["sparse-filtering gradient"] = objective(rng.normal(size=(37, 40)))[1]
    labels = rng.integers(3, size=len(segments))
    objective = softmax.CrossEntropy(segments, labels, np.ones(len(segments)), np.full(40, 1e-3))
    results["softmax gradient"] = objective(rng.normal(size=(3, 41)))[1]
    return results


def inner_loops(assembly):
    """The body of each loop that has no label inside it."""
    return re.findall(r"^(\.LBB\w+):\n((?:(?!\.LBB).*\n)*?\t\S+\t(?:.*, )?\1\n)", assembly, re.M)


def verify(folder):
    assert platform.machine() == "aarch64"
    failures = []

    def report(passed, line):
        print(f"{'ok  ' if passed else 'FAIL'} {line}", flush=True)
        failures.extend([] if passed else [line])

    expected = np.load(folder / "expected.npz")
    for name, found in compute(folder).items():
        error = np.abs(found - expected[name]).max() / np.abs(expected[name]).max()
        report(error < TOLERANCE, f"{name}: off by {error:.0e} of the largest value")

    for kernel in KERNELS:
        name = f"{kernel.__module__.rpartition('.')[2]}.{kernel.__name__}"
        assembly = "".join(kernel.inspect_asm().values())
        (folder / f"{name}.s").write_text(assembly)
        counts = [
            (len(re.findall(r"\tfmla\tv\d+\.4s", body)), len(re.findall(r"\[(sp|x29)\b", body)))
            for _, body in inner_loops(assembly)
        ]
        tiles = [(sums, spills) for sums, spills in counts if sums >= MIN_SUMS]
        report(bool(tiles), f"{name}: {len(tiles)} register-tiled inner loops")
        for sums, spills in tiles:
            report(not spills, f"  {sums} NEON multiply-adds, {spills} stack accesses")
    sys.exit(bool(failures))


if __name__ == "__main__":
    {"prepare": prepare, "verify": verify}[sys.argv[1]](Path(sys.argv[2]))
