import hashlib
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from edge_gslsf.errors import InputError
from edge_gslsf.recordings.entries import labelled_entries
from edge_gslsf.study import cwru
from edge_gslsf.study.reproduction import AS_PUBLISHED, TRUE_RATES, load_study


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A web server on loopback: its folder and its address."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    folder = tmp_path / "site"
    folder.mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def two_records(site, monkeypatch):
    """Stand-ins on the server for the first two records."""
    records = [replace(r, sha256=hashlib.sha256(r.file.encode()).hexdigest()) for r in cwru.RECORDS[:2]]
    for record in records:
        (site[0] / record.file).write_text(record.file)
    monkeypatch.setattr(cwru, "RECORDS", records)


def download(folder, url):
    cwru.download(folder, url, lambda *_: None)


def test_an_untouched_original_passes_its_checksum(site, data, tmp_path, monkeypatch):
    monkeypatch.setattr(cwru, "RECORDS", [record for record in cwru.RECORDS if record.file == "105.mat"])
    shutil.copy(data / "formats/cwru-105.mat", site[0] / "105.mat")
    download(tmp_path / "new/cwru", site[1])
    (entry,) = cwru.find_records(tmp_path / "new/cwru")
    assert entry.open().read().std() == pytest.approx(0.291216, rel=1e-4)


def test_the_catalogue_agrees_with_the_manifest_and_the_known_checksums(data):
    listed = {(e.path, e.label, e.rate, e.channel, e.condition) for e in labelled_entries(data / "cwru")}
    assert {
        (e.path, e.label, e.rate, e.channel, e.condition) for e in cwru.find_records(data / "cwru")
    } == listed
    known = set((data / "cwru/originals.sha256").read_text().splitlines())
    assert known < {f"{record.sha256}  {record.file}" for record in cwru.RECORDS}


@pytest.mark.usefixtures("two_records")
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda path: path.write_text("cut"), "checksum"), (lambda path: path.unlink(), "not found")],
)
def test_a_failed_download_keeps_only_good_files_and_resumes(cli, site, tmp_path, spoil, cause):
    served, url = site
    spoil(served / "105.mat")
    status, _, err = cli(
        "reproduce", tmp_path / "cwru", "--download", "--mirror", url, "-o", tmp_path / "r.html"
    )
    assert (status, err.count("\n")) == (2, 1)
    assert cause in err
    assert [path.name for path in (tmp_path / "cwru").iterdir()] == ["97.mat"]

    (served / "97.mat").unlink()
    (served / "105.mat").write_text("105.mat")
    download(tmp_path / "cwru", url)
    assert (tmp_path / "cwru/105.mat").read_text() == "105.mat"


@pytest.mark.usefixtures("two_records")
def test_a_download_never_replaces_a_file(site, tmp_path):
    (tmp_path / "97.mat").write_text("mine")
    with pytest.warns(UserWarning, match="97.mat differs"):
        download(tmp_path, site[1])
    assert (tmp_path / "97.mat").read_text() == "mine"


def test_records_are_found_renamed_and_in_subfolders_and_read_at_both_rates(data, tmp_path):
    for record in cwru.RECORDS:
        (tmp_path / record.load).mkdir(exist_ok=True)
        (tmp_path / record.load / f"{record.label}.MAT").symlink_to(data / "cwru" / record.file)
    study = load_study(tmp_path)
    normal = {name: sum(w.y[w.conditions == "A"] == "normal") for name, w in study.readings.items()}
    assert normal == {AS_PUBLISHED: 100, TRUE_RATES: 50}
    assert (study.windows.X == load_study(data / "cwru/manifest.csv").windows.X).all()


def test_missing_records_are_named(data, tmp_path):
    for record in cwru.RECORDS[:-1]:
        (tmp_path / record.file).symlink_to(data / "cwru" / record.file)
    with pytest.raises(InputError, match=r"lacks 1 .*237\.mat.*--download"):
        load_study(tmp_path)
