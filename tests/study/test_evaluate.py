import json
import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from edge_gslsf import load
from edge_gslsf.cli.main import main

RATE = 8000
HOSTILE = "<img src=x> $\\x{$ [red]_軸受"
TONES = {"normal": 500, "inner": 1500, HOSTILE: 2500}


def record(path, hertz, seed, seconds=2, bias=0):
    noise = np.random.default_rng(seed).standard_normal(int(seconds * RATE))
    tone = np.sin(2 * np.pi * hertz / RATE * np.arange(len(noise)))
    soundfile.write(path, bias + 0.02 * tone + 0.004 * noise, RATE)


def manifest(folder, rows, seed, **options):
    """Record (label, hertz, condition) rows."""
    lines = ["path,label,condition"]
    for index, (label, hertz, condition) in enumerate(rows):
        record(folder / f"{index}.wav", hertz, seed + index, **options)
        lines.append(f"{index}.wav,{label},{condition}")
    (folder / "manifest.csv").write_text("\n".join(lines), encoding="utf-8")
    return folder / "manifest.csv"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A folder with recordings, a model and its report. At high load, two classes have swapped tones."""
    folder = tmp_path_factory.mktemp("trained")
    low = [(label, hertz, "low") for label, hertz in TONES.items()]
    high = [("normal", 500, "high"), ("inner", 2540, "high"), (HOSTILE, 1540, "high")]
    data, model, report = manifest(folder, low + high, 0), folder / "model.npz", folder / "report.html"
    assert main(["train", str(data), "-o", str(model), "--report", str(report)]) == 0
    return folder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    data = manifest(folder, [(label, hertz, "low") for label, hertz in TONES.items()], 0)
    assert main(["train", str(data), "-o", str(folder / "model.npz")]) == 0
    return folder / "model.npz"


@pytest.fixture
def evaluate(cli, model):
    def run(data, *options, model=model):
        status, out, err = cli("evaluate", data, "--model", model, "--json", *options)
        assert status == 0, err
        return json.loads(out)

    return run


def assert_self_contained(page):
    assert "<img src=x>" not in page
    assert "&lt;img src=x&gt;" in page
    assert page.count("<div data-chart=") == 3


def test_the_training_report_holds_out_each_condition_and_admits_the_shared_recordings(trained, open_report):
    assert HOSTILE in open_report(trained / "report.html").locator(".legendtext").all_text_contents()
    page = (trained / "report.html").read_text(encoding="utf-8")
    assert_self_contained(page)
    assert "shares recordings and bearings with training" in page
    held_out = re.findall(r">(low|high)</td><td>60</td><td>([\d.]+)%", page)
    assert [name for name, _ in held_out] == ["low", "high"]
    assert all(float(accuracy) < 50 for _, accuracy in held_out)


def test_a_baseline_gets_a_report_but_no_accuracy(cli, tmp_path):
    data, model = manifest(tmp_path, [("normal", 500, "")], 0, seconds=10), tmp_path / "model.npz"
    assert cli("train", "--healthy", data, "-o", model, "--report", tmp_path / "report.html").status == 0
    assert "it has no accuracy" in (tmp_path / "report.html").read_text(encoding="utf-8")
    status, _, err = cli("evaluate", data, "--model", model)
    assert status == 2
    assert "one class" in err


def test_every_score_follows_from_known_mistakes(evaluate, tmp_path):
    rows = [("Healthy", 500, "low"), ("INNER", 1500, "low"), ("inner", 500, "new"), ("cage", 1500, "new")]
    it = evaluate(manifest(tmp_path, rows, 100), "--report", tmp_path / "report.html")
    scores = {
        c["label"]: (c["windows"], c["recall"], c["precision"], c["mistaken_for"]) for c in it["classes"]
    }
    assert scores == {
        "normal": (20, 1, 0.5, None),
        "inner": (40, 0.5, 1, "normal"),
        HOSTILE: (0, None, None, None),
        "cage": (20, None, None, "inner"),
    }
    assert (it["balanced_accuracy"], it["missed_faults"], it["false_alarms"]) == (0.75, 1 / 3, 0)
    assert it["calibration_error"] == pytest.approx(1 / 3, abs=0.1)
    assert [(c["name"], c["accuracy"], c["in_training"]) for c in it["conditions"]] == [
        ("low", 1, True),
        ("new", 0, False),
    ]
    overlap, untested, foreign = it["caveats"]
    assert overlap.startswith("No test recording is a copy")
    assert HOSTILE in untested
    assert "no class for cage" in foreign
    assert_self_contained((tmp_path / "report.html").read_text(encoding="utf-8"))


def test_a_training_recording_is_recognised_under_another_name_and_format(cli, model, tmp_path):
    for label in "normal", "inner":
        (tmp_path / label).mkdir()
    soundfile.write(tmp_path / "normal/copy.flac", *soundfile.read(model.parent / "0.wav", dtype="int16"))
    record(tmp_path / "inner/new.wav", 1500, 100)
    status, out, _ = cli("evaluate", tmp_path, "--model", model)
    assert status == 0
    assert "1 of the 2 test recordings were used in training" in out
    assert HOSTILE in out


def test_a_model_that_lists_no_recordings_is_not_called_independent(evaluate, model, tmp_path):
    replace(load(model), provenance={}).save(tmp_path / "bare.npz")
    it = evaluate(model.parent, model=tmp_path / "bare.npz")
    assert "may share recordings" in it["caveats"][0]
    assert {recording["in_training"] for recording in it["recordings"]} == {None}


def test_no_condition_is_called_held_out_if_training_stated_none(evaluate, model, tmp_path):
    recordings = [recording | {"condition": None} for recording in load(model).provenance["recordings"]]
    replace(load(model), provenance={"recordings": recordings}).save(tmp_path / "unstated.npz")
    assert evaluate(model.parent, model=tmp_path / "unstated.npz")["conditions"][0]["in_training"] is True
    new, report = manifest(tmp_path, [("inner", 1500, "low")], 100), tmp_path / "report.html"
    (condition,) = evaluate(new, "--report", report, model=tmp_path / "unstated.npz")["conditions"]
    page = report.read_text(encoding="utf-8")
    assert (
        condition["in_training"] is None and "its recordings are held out" in page and "not known" not in page
    )


def test_a_sensor_bias_does_not_raise_the_added_noise(evaluate, tmp_path):
    rows = [(label, hertz, "") for label, hertz in TONES.items()]
    assert evaluate(manifest(tmp_path, rows, 100, bias=0.9))["noise"]["10"] == 1


def test_a_single_window_is_enough_for_a_report(evaluate, tmp_path):
    data = manifest(tmp_path, [("inner", 1500, "")], 100, seconds=0.1)
    assert evaluate(data, "--report", tmp_path / "report.html")["windows"] == 1
    assert "100.0%" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("label", "report", "cause"),
    [("pump", "r.html", "none of the labels"), ("inner", "0.wav", ".html"), ("inner", "no/r.html", "folder")],
)
def test_bad_input_is_refused_in_one_line(cli, model, tmp_path, label, report, cause):
    data = manifest(tmp_path, [(label, 1500, "")], 100)
    status, _, err = cli("evaluate", data, "--model", model, "--report", tmp_path / report)
    assert (status, err.count("\n")) == (2, 1)
    assert cause in err
