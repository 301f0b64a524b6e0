"""The daemon as a process on one core: points at 48 kHz with everything on, and its start.

    python -m benchmarks.daemon

Each point has a speed range, a bearing and a trained model, and is graded and kept in the history. All
fail at once, so their alerts go through the outbox to a real Mosquitto and their waveforms to disk.
"""

import os
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import soundfile

from tests.support.broker import Broker
from tests.support.daemon import Plant, train_pump, vibration
from tests.support.pulse import Pulse

POINTS, RATE, FULL_SCALE_G = 8, 48_000, 8
MODEL_RATE = 25_600  # what `train` chooses for recordings at 48 kHz
ONE_CORE = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
ONE_CACHED_FUNCTION = "import numba\n@numba.njit(cache=True)\ndef f(x):\n    return x + 1\nf(1.0)\nprint()\n"


def configure(plant, source, count=POINTS, **keys):
    known = {"bearing": "6205", "rpm": [900, 2000]} | keys
    points = {f"p{n}": plant.point(channel=n, **known) for n in range(1, count + 1)}
    plant.configure(source | {"full_scale_g": FULL_SCALE_G}, points=points, alarms={})


def failing(healthy_seconds, faulty_seconds):
    healthy, faulty = vibration(None, 20, RATE), vibration("outer_race", 20, RATE)
    signal = np.concatenate(
        [np.resize(healthy, healthy_seconds * RATE), np.resize(faulty, faulty_seconds * RATE)]
    )
    return signal / FULL_SCALE_G


def cpu_seconds(family):
    return sum(sum(process.cpu_times()[:2]) for process in family)


def peak_megabytes(family):
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in family)
    return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) * 1024 / 1e6


def through_a_pipe(plant, count=POINTS, seconds=240, **keys):
    """As fast as it goes, in the small blocks that hardware gives."""
    configure(plant, {"type": "pipe", "rate": RATE, "format": "s16le", "channels": count}, count, **keys)
    pcm = np.repeat((failing(seconds // 2, seconds // 2) * 32768).astype("<i2"), count)
    daemon = plant.start(ONE_CORE)
    family, first = [psutil.Process(daemon.process.pid)], 2 * RATE * count
    daemon.process.stdin.write(pcm[:first])
    daemon.says("first verdict", count)  # the kernels have been loaded
    before = cpu_seconds(family)
    daemon.process.stdin.write(pcm[first:])
    daemon.says("raised alarm", count)
    megabytes = peak_megabytes(family)
    daemon.process.stdin.close()
    daemon.says("has ended")
    spent = cpu_seconds(family) - before
    daemon.wait()
    return count * (seconds - 1) / spent, megabytes


def from_a_sound_card(plant, seconds=30):
    """In real time, with the capture process and its ALSA plug-in counted in."""
    with TemporaryDirectory() as folder:
        pulse = Pulse(Path(folder), POINTS)
        configure(plant, {"type": "soundcard", "device": pulse.device})
        try:
            pulse.start()
            pulse.play(failing(10, seconds + 20))
            daemon = plant.start(ONE_CORE, **pulse.environment)
            daemon.says("first verdict", POINTS)
            parent = psutil.Process(daemon.process.pid)
            family = [parent, *parent.children()]
            before = cpu_seconds(family)
            time.sleep(seconds)
            result = POINTS * seconds / (cpu_seconds(family) - before), peak_megabytes(family)
            daemon.says("raised alarm", POINTS)
            daemon.stop()
        finally:
            pulse.kill()
    return result


def first_verdict(plant, **environment):
    began = time.perf_counter()
    daemon = plant.start(**environment)
    daemon.says("first verdict")
    seconds = time.perf_counter() - began
    daemon.wait()
    return seconds


def one_cached_function(folder):
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-u", folder / "peer.py"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        return time.perf_counter() - began


def starts(plant):
    soundfile.write(plant.folder / "pump.wav", np.tile(failing(2, 0)[:, None], POINTS), RATE)
    configure(plant, {"type": "file", "path": "pump.wav", "speed": 0})
    (plant.folder / "peer.py").write_text(ONE_CACHED_FUNCTION)
    ours, peer = np.min([(first_verdict(plant), one_cached_function(plant.folder)) for _ in range(6)], axis=0)
    return ours, first_verdict(plant, NUMBA_CACHE_DIR=str(plant.folder / "empty")), peer


def main():
    with TemporaryDirectory() as scratch, closing(Broker(Path(scratch))) as broker:
        broker.start()
        model = train_pump(Path(scratch, "pump.npz"), MODEL_RATE)

        def plant(name):
            (folder := Path(scratch, name)).mkdir()
            (folder / model.name).symlink_to(model)
            return Plant(folder, broker.port)

        warm, cold, peer = starts(plant("start"))
        print("| The daemon | Measured | Against |\n|---|---|---|")
        for name, measure in {
            "8 points from a pipe": through_a_pipe,
            "8 learning points from a pipe": partial(through_a_pipe, learn_for=86_400),
            "8 points from a sound card": from_a_sound_card,
            "64 points from a pipe": partial(through_a_pipe, count=64, seconds=40),
        }.items():
            speed, megabytes = measure(plant(name))
            print(f"| CPU time a point, {name} | {speed:.0f}× | real time |")
            print(f"| peak memory in all, {name} | {megabytes:.0f} MB | |")
        against = f"one cached Numba function, {peer:.2f} s"
        print(f"| start to first verdict | {warm / peer:.2f}× ({warm:.2f} s) | {against} |")
        print(f"| the same with an empty kernel cache | {cold / peer:.1f}× ({cold:.1f} s) | the same |")


if __name__ == "__main__":
    main()
