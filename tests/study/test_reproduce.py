import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.io import savemat

from edge_gslsf.simulator import simulate
from edge_gslsf.study import baselines, reproduction
from edge_gslsf.study.paper import METHODS, PUBLISHED, run_trial
from edge_gslsf.study.reproduction import AS_PUBLISHED, TRUE_RATES, Study, load_study, sets_of


@pytest.fixture(scope="module")
def study(data):
    return load_study(data / "cwru")


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_paper_recipe_meets_the_published_accuracy(study, name):
    published, _ = PUBLISHED[name][METHODS.index("GSLSF")]
    assert run_trial("GSLSF", sets_of(study.readings[AS_PUBLISHED])[name], seed=0).accuracy >= published


@pytest.mark.parametrize("method", ["SF", "SAE", "SRC"])
def test_no_baseline_is_weaker_than_in_the_paper(study, method):
    published, _ = PUBLISHED["D"][METHODS.index(method)]
    assert run_trial(method, sets_of(study.readings[AS_PUBLISHED])["D"], seed=0).accuracy >= published


def test_the_cwru_report_has_both_readings_beside_the_paper(study, tmp_path, monkeypatch):
    monkeypatch.setattr(reproduction, "TRIALS", 2)
    monkeypatch.setattr(reproduction, "SWEEPS", {"n_out": (10,)})
    monkeypatch.setattr(baselines, "EPOCHS", 1)
    few = {name: w.split([rows[:2] for rows in w.groups()])[0] for name, w in study.readings.items()}
    few = {name: replace(w, X=w.X[:, :200]) for name, w in few.items()}
    fractions = []
    results = reproduction.run_study(
        Study(True, few), quick=False, jobs=1, progress=lambda _, fraction: fractions.append(fraction)
    )
    reproduction.write_study(tmp_path / "study.html", Study(True, few), results)
    readings = json.loads((tmp_path / "study.json").read_text())["readings"]
    assert [list(sets) for sets in readings.values()] == [list(PUBLISHED)] * 2
    result = readings[AS_PUBLISHED]["B"]["SF"]
    assert result["paper"] == {"mean": 95.09, "deviation": 0.97}
    assert result["mean"] == pytest.approx(100 * np.trace(result["confusion"]) / 20)
    assert readings[TRUE_RATES]["B"]["SF"]["paper"] is None
    assert "paper 95.09 ±&nbsp;0.97" in (tmp_path / "study.html").read_text(encoding="utf-8")
    assert fractions[-1] == 1


def write_rig(folder, faults, seconds=2, rate=12_000):
    for seed, fault in enumerate(faults):
        (folder / (fault or "normal")).mkdir()
        samples = simulate(seconds, rate, fault, seed=seed) * 100**seed
        soundfile.write(folder / (fault or "normal") / "1.wav", samples, rate, "FLOAT")
    return folder


def test_any_labelled_recordings_give_a_whole_report_from_parallel_trials(cli, tmp_path, open_report):
    write_rig(tmp_path, [None, "inner_race", "outer_race"])
    status, out, err = cli("reproduce", tmp_path, "--quick", "--jobs", 2, "-o", tmp_path / "r.html", "--json")
    assert status == 0, err
    results = json.loads(out)
    assert results == json.loads((tmp_path / "r.json").read_text())
    assert list(results["readings"][TRUE_RATES]["All"]) == METHODS
    assert list(results["sweeps"]) == ["n_segments", "n_in", "n_out"]
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    drawn = open_report(tmp_path / "r.html").locator("[data-drawn]")
    assert drawn.count() == 2 + 3 + 6 + 2  # methods, sweeps, transforms, t-SNE
    assert page.count('class="heat"') == len(METHODS)


def test_gain_cannot_give_away_the_labels_of_another_rig(tmp_path):
    windows = load_study(write_rig(tmp_path, [None, "inner_race"], rate=51_200)).windows
    assert windows.X.shape == (40, 2560)
    assert [windows.X[rows].std() for rows in windows.groups()] == pytest.approx([1, 1], rel=1e-3)


@pytest.mark.parametrize(
    ("faults", "options", "cause"),
    [
        ([None], {}, "one label"),
        ([None, "cage"], {"seconds": 0.15}, "too short"),
        ([None, "cage"], {"rate": 1000}, "too slow"),
        ([], {}, "no labelled recordings"),
    ],
)
def test_unfit_recordings_are_refused_in_one_line(cli, tmp_path, faults, options, cause):
    status, _, err = cli("reproduce", write_rig(tmp_path, faults, **options), "-o", tmp_path / "r.html")
    assert (status, err.count("\n")) == (2, 1)
    assert cause in err


def test_without_json_each_reading_is_a_table(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(reproduction, "SWEEPS", {"n_in": (40,)})
    monkeypatch.setattr(reproduction, "write_page", lambda *_, **__: None)
    monkeypatch.setattr(reproduction.charts, "feature_map", lambda *_: None)
    monkeypatch.setattr(baselines, "EPOCHS", 1)
    write_rig(tmp_path, [None, "outer_race"], seconds=1, rate=4000)
    status, out, err = cli("reproduce", tmp_path, "--quick", "--jobs", 1, "-o", tmp_path / "r.html")
    scores = json.loads((tmp_path / "r.json").read_text())["readings"][TRUE_RATES]["All"]
    title, header, _rule, row = out.strip().splitlines()
    assert (status, title) == (0, f"Accuracy in percent, {TRUE_RATES}"), err
    assert header.split() == ["set", *METHODS]
    assert row.split() == ["All", *(f"{scores[method]['mean']:.2f}" for method in METHODS)]


@pytest.mark.parametrize("name", ["manifest.csv", "MANIFEST.CSV"])
def test_a_manifest_beside_some_cwru_records_is_followed(tmp_path, name):
    for seed, number in enumerate(("097", "105")):
        savemat(tmp_path / f"{number}.mat", {f"X{number}_DE_time": simulate(1, 12_000, seed=seed)})
    (tmp_path / name).write_text("path,label\n097.mat,normal\n105.mat,worn\n")
    assert set(load_study(tmp_path, 12_000).windows.y) == {"normal", "worn"}


def test_a_missing_folder_is_told_of_the_download(cli, tmp_path):
    status, _, err = cli("reproduce", tmp_path / "cwru", "-o", tmp_path / "r.html")
    assert status == 2 and "no such file or folder; add --download" in err
