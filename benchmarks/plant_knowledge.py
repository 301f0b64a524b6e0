"""Naming faults with what a plant knows of speed and geometry: python -m benchmarks.plant_knowledge DATA

Each record is brought to zero mean and one level, and diagnosed with no model and no calibration.
"""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from scipy import signal

import edge_gslsf as eg
from edge_gslsf.machine.bearings import parse_bearing
from edge_gslsf.recordings.entries import find_entries

RIGS = "cwru", "hit-sm", "adi"
ADI_BEARING = "8,0.3125,1.318"  # its makers state none; this fits the lines near orders 3.05 and 4.95
SITES = {"IR": "inner_race", "OR": "outer_race", "B": "rolling_element", "normal": None}
SWEEP = 0.02  # of the nominal speed, each second
# What the user gives: the speed as a multiple of the nominal one, a sweep, and whether there is a geometry.
CASES = {
    "the nominal speed": (1, 0, True),
    "1% too high": (1.01, 0, True),
    "4% too high": (1.04, 0, True),
    "4% too low": (0.96, 0, True),
    "the middle of a sweep": (1, SWEEP, True),
    "a range, 0.55 to 1.35 times": ((0.55, 1.35), 0, True),
    "the speed, but no geometry": (1, 0, False),
}
COLUMNS = "races named", "races read `fault`", "wrong site", "faults read `normal`", "sound read `fault`"
COLUMNS += ("sound read `normal`",)


@dataclass(frozen=True)
class Record:
    name: str
    samples: np.ndarray
    rate: float
    rpm: float
    bearing: str
    site: str | None


def records(data):
    found = []
    for entry in find_entries([data / rig for rig in RIGS]):
        recording = entry.open()
        samples = (recording.samples - recording.samples.mean()) / recording.samples.std()
        site = SITES.get(entry.label.rstrip("0123456789"), entry.label)
        found.append(
            Record(
                entry.path.name, samples, recording.sample_rate, entry.rpm, entry.bearing or ADI_BEARING, site
            )
        )
    return found


def resampled(samples, rate, pace):
    """The record as if played at `pace`, which holds a multiple of its own speed for each new sample."""
    places = np.cumsum(pace) - pace[0]
    fine = soxr.resample(samples, rate, 8 * rate)
    return np.interp(8 * places[places < len(samples) - 1], np.arange(len(fine)), fine).astype(np.float32)


def swept(record, change):
    """Speeding up by `change` a second, through its nominal speed at mid-record."""
    seconds = (np.arange(len(record.samples)) - len(record.samples) / 2) / record.rate
    return resampled(record.samples, record.rate, 1 + change * seconds) if change else record.samples


def ours(samples, rate, rpm, bearing):
    verdict = eg.diagnose(samples, sample_rate=rate, rpm=rpm, bearing=bearing)
    return verdict.state, verdict.fault


def textbook(samples, rate, rpm, bearing):
    """The envelope of 1 to 5 kHz. A site is named if its first two lines, within 2%, are 4 times the median.

    It takes a range at its middle, and without a geometry has nothing to look for.
    """
    if bearing is None:
        return "unknown", None
    band = signal.butter(4, (1000, min(5000, 0.45 * rate)), "bandpass", fs=rate, output="sos")
    envelope = np.abs(signal.hilbert(signal.sosfilt(band, samples)))
    spectrum = np.abs(np.fft.rfft((envelope - envelope.mean()) * np.hanning(len(envelope))))
    orders = np.fft.rfftfreq(len(envelope), 1 / rate) / (np.mean(rpm) / 60)

    def height(order):
        line = spectrum[np.abs(orders / order - 1) <= 0.02].max(initial=0)
        return line / np.median(spectrum[np.abs(orders - order) < 1])

    scores = {
        site: min(height(order), height(2 * order)) for site, order in parse_bearing(bearing).orders.items()
    }
    site = max(scores, key=scores.get)
    return ("fault", site) if scores[site] >= 4 else ("normal", None)


def count(found, case, judge=ours):
    factor, change, has_geometry = CASES[case]
    counts = Counter()
    for record in found:
        rpm = np.multiply(record.rpm, factor).tolist()
        state, site = judge(swept(record, change), record.rate, rpm, record.bearing if has_geometry else None)
        race = record.site in ("inner_race", "outer_race")
        counts["races named"] += race and site == record.site
        counts["races read `fault`"] += race and state == "fault"
        counts["wrong site"] += bool(record.site) and site not in (None, record.site)
        counts[f"{'faults' if record.site else 'sound'} read `{state}`"] += 1
    return counts


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    found = records(Path(sys.argv[1]))
    print(
        dict(Counter(record.site or "sound" for record in found)), "\nIn brackets: the textbook envelope.\n"
    )
    print(f"| The user gives | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for case in CASES:
        own, peer = count(found, case), count(found, case, textbook)
        print(f"| {case} | {' | '.join(f'{own[name]} ({peer[name]})' for name in COLUMNS)} |", flush=True)
