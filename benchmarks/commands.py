"""The commands as users call them, from start to exit, on small input and on ten times as much.

python -m benchmarks.commands
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

from benchmarks.field import print_header, print_row
from benchmarks.timing import FAULTS, best_times, one_time
from edge_gslsf.simulator import simulate

RATE = 48_000
COMMANDS = (
    "--help",
    "run bad.toml",
    "train --healthy data/normal --bearing 6205 --rpm 1797 -o pump.npz",
    "train data --unlabeled archive -o pump.npz",
    "train data -o pump.npz",
    "evaluate data --model pump.npz",
    "diagnose data --model pump.npz --bearing 6205 --rpm 1797",
    "inspect data/normal/a.wav",
    "inspect pump.npz",
)


def call(command, folder, **environment):
    arguments = [sys.executable, "-m", "edge_gslsf", *command.split()]
    done = subprocess.run(arguments, cwd=folder, env=os.environ | environment, capture_output=True)
    assert done.returncode == (2 if "bad" in command else 0), done.stderr


def fill(folder, seconds):
    (folder / "archive").mkdir(parents=True)
    for fault in FAULTS[:4]:
        slower = simulate(seconds, RATE, fault, rpm=1500, seed=1)
        soundfile.write(folder / "archive" / f"{fault}.wav", slower / 8, RATE, "PCM_24")
        (subfolder := folder / "data" / (fault or "normal")).mkdir(parents=True)
        soundfile.write(subfolder / "a.wav", simulate(seconds, RATE, fault) / 8, RATE, "PCM_24")
    (folder / "bad.toml").write_text('nodes = "line-3"')
    return folder


def main():
    print_header("`edge-gslsf`, seconds", "4 × 10 s at 48 kHz", "4 × 100 s", "4 × 10 s, empty kernel cache")
    with TemporaryDirectory() as scratch:
        folders = [fill(Path(scratch, str(seconds)), seconds) for seconds in (10, 100)]
        for number, command in enumerate(COMMANDS):
            warm = best_times(*(partial(call, command, folder) for folder in folders))
            cold = one_time(partial(call, command, folders[0], NUMBA_CACHE_DIR=f"{scratch}/cache{number}"))
            print_row(f"`{command}`", *(f"{seconds:.2f}" for seconds in (*warm, cold)))


if __name__ == "__main__":
    main()
