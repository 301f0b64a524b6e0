"""The daemon as a process on one core: eight points at 48 kHz with everything on, and its start.

    python -m benchmarks.daemon

Each point is resampled, classified, scored for novelty and searched for fault lines. All eight fail at
once, so their alerts go through the outbox to a real Mosquitto and their waveforms to disk.
"""

import os
import subprocess
import sys
import time
from contextlib import closing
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


def configure(plant, source):
    points = {f"p{n}": plant.point(channel=n, bearing="6205", rpm=1797) for n in range(1, POINTS + 1)}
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


def through_a_pipe(plant, seconds=240):
    """As fast as it goes, in the small blocks that hardware gives."""
    configure(plant, {"type": "pipe", "rate": RATE, "format": "s16le", "channels": POINTS})
    pcm = np.repeat((failing(seconds // 2, seconds // 2) * 32768).astype("<i2"), POINTS)
    daemon = plant.start(ONE_CORE)
    daemon.says("watching")
    family = [psutil.Process(daemon.process.pid)]
    before = cpu_seconds(family)
    daemon.process.stdin.write(pcm)
    daemon.says("raised alarm", POINTS)
    megabytes = peak_megabytes(family)
    daemon.process.stdin.close()
    daemon.says("has ended")
    spent = cpu_seconds(family) - before
    daemon.wait()
    return POINTS * seconds / spent, megabytes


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
        print("| The daemon | Measured | Against | Target |\n|---|---|---|---|")
        for name, measure in ("a pipe", through_a_pipe), ("a sound card", from_a_sound_card):
            speed, megabytes = measure(plant(name))
            print(f"| CPU time a point, 8 points from {name} | {speed:.0f}× | real time | 300× |")
            print(f"| peak memory in all, 8 points from {name} | {megabytes:.0f} MB | | 220 MB |")
        against = f"one cached Numba function, {peer:.2f} s"
        print(f"| start to first verdict | {warm / peer:.2f}× ({warm:.2f} s) | {against} | within 2.5× |")
        print(f"| the same with an empty kernel cache | {cold / peer:.1f}× ({cold:.1f} s) | the same | |")


if __name__ == "__main__":
    main()
