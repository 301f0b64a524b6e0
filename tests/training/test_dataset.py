import tracemalloc
import warnings

import numpy as np
import pytest
import soundfile

from edge_gslsf.errors import InputError
from edge_gslsf.recordings.audio import wav_writer
from edge_gslsf.recordings.entries import Entry
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.signal.resampling import resample
from edge_gslsf.training import dataset as module
from edge_gslsf.training.dataset import load_dataset
from edge_gslsf.training.shortcuts import warn_of_shortcuts


def hiss(n, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, n).astype(np.float32)


@pytest.fixture
def entry(tmp_path):
    def save(label, samples, rate=12_000, **facts):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.npz"
        np.savez(path, accel=samples, fs=rate, **facts)
        return Entry(path, label)

    return save


def test_mixed_rates_and_units_become_one(entry):
    x = hiss(48_000)
    data = load_dataset([entry("a", x, 48_000, unit="g"), entry("b", 9.80665 * x, unit="m/s^2")])
    assert (data.sample_rate, data.unit, data.X.shape) == (12_000, "g", (50, 1200))
    np.testing.assert_allclose(data.X[data.y == "a"].ravel(), resample(x, 48_000, 12_000), atol=1e-6)
    np.testing.assert_allclose(data.X[data.y == "b"].ravel(), x, atol=1e-6)
    assert load_dataset([entry("a", x, 96_000)]).sample_rate == 25_600


def test_uncalibrated_audio_matches_the_same_input_once_calibrated(tmp_path):
    x = hiss(2400)
    soundfile.write(tmp_path / "raw.wav", x, 12_000, "PCM_32")
    with (
        (tmp_path / "g.wav").open("xb") as file,
        wav_writer(file, {"a": SignalFormat(12_000, "g", 50)}) as append,
    ):
        append(50 * x)
    raw = load_dataset([Entry(tmp_path / "raw.wav")])
    np.testing.assert_allclose(load_dataset([Entry(tmp_path / "g.wav")], unit=raw.unit).X, raw.X, atol=1e-6)


def test_what_is_held_out_comes_later_and_never_overlaps(entry):
    lengths = {"a": [8, 2], "b": [1, 1, 1, 1], "c": [1]}
    entries = [entry(label, np.arange(1200.0 * n)) for label in lengths for n in lengths[label]]
    training, held_out = load_dataset(entries).split()
    assert list(zip(held_out.recording, held_out.X[:, 0], strict=True)) == [
        (0, 7200),
        (0, 8400),
        (1, 1200),
        (5, 0),
    ]
    assert list(training.y) == [*"aaaaaaa", *"bbb", "c"]
    assert training.X[training.recording == 0].max() == 7199


def test_a_long_recording_is_sampled_from_end_to_end_in_bounded_memory(tmp_path, entry, monkeypatch):
    monkeypatch.setattr(module, "SAMPLES_PER_LABEL", 1200 * 100)
    soundfile.write(tmp_path / "long.wav", np.linspace(0, 1, 48_000 * 200, dtype=np.float32), 48_000, "FLOAT")
    entries = [Entry(tmp_path / "long.wav", "a"), entry("a", hiss(12_000)), entry("b", hiss(2400))]
    tracemalloc.start()
    data = load_dataset(entries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "long.wav").stat().st_size / 8
    assert list(np.bincount(data.recording)) == [90, 10, 2]
    positions = data.X[data.recording == 0].mean(axis=1)
    assert positions[0] < 0.01 and positions[-1] > 0.99 and (np.diff(positions) > 0).all()


def test_of_many_recordings_some_give_whole_runs(entry, monkeypatch):
    monkeypatch.setattr(module, "SAMPLES_PER_LABEL", 1200 * 30)
    data = load_dataset([entry("a", hiss(12_000)) for _ in range(9)])
    assert list(np.bincount(data.recording)) == [10, 0, 0, 0, 10, 0, 0, 0, 10]


@pytest.mark.parametrize(
    ("samples", "facts", "message"),
    [
        (np.zeros(2400), {}, "is flat"),
        (np.insert(hiss(2400), 99, np.nan), {}, "sample 100 is NaN"),
        (hiss(600), {}, "less than one window"),
        (hiss(2400), {"rate": 8000}, "too low"),
        (hiss(2400), {"unit": "V"}, "voltage"),
    ],
)
def test_unusable_recordings_are_named(entry, samples, facts, message):
    with pytest.raises(InputError, match=rf"1\.npz: .*{message}"):
        load_dataset([entry("a", hiss(2400), unit="g"), entry("b", samples, **facts)], 12_000)


def test_a_dropout_is_not_learnt(entry):
    with pytest.warns(UserWarning, match="2 flat windows"):
        assert len(load_dataset([entry("a", np.r_[hiss(1200), np.zeros(2400)])])) == 1


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (hiss(24_000).clip(-0.1, 0.1), "clipping"),
        (np.sin(2 * np.pi * 50 * np.arange(24_000) / 12_000) + hiss(24_000) / 10, "50 Hz.*mains hum"),
    ],
)
def test_a_blind_sensor_is_not_learnt_without_a_word(entry, samples, message):
    with pytest.warns(UserWarning, match=rf"0\.npz.*{message}"):
        load_dataset([entry("worn", samples)])


@pytest.mark.parametrize(
    ("label", "samples", "rate", "message"),
    [
        ("Normal", hiss(12_000, 1), 12_000, None),
        ("good", hiss(12_000, 1), 12_000, "no label is 'normal'"),
        ("normal", 1.5 * hiss(9000), 12_000, "same recording stands under two labels"),
        ("normal", 1.4 * hiss(24_000, 1), 24_000, "sample rate alone gives away"),
        ("normal", hiss(12_000, 1) / 10, 12_000, "level alone gives away 'normal'"),
    ],
)
def test_shortcuts_are_warned_of(entry, label, samples, rate, message):
    data = load_dataset([entry("worn", hiss(12_000)), entry(label, samples, rate)])
    with warnings.catch_warnings(record=True, action="always") as caught:
        warn_of_shortcuts(data)
    assert [message in str(warning.message) for warning in caught] == ([True] if message else [])
