"""`devices` where drivers find nothing, or fail."""

import json

from edge_gslsf.sources import capture
from edge_gslsf.sources.drivers import Device
from edge_gslsf.sources.events import SourceError


def test_with_no_input_it_says_what_to_check(cli, monkeypatch):
    monkeypatch.setattr(capture, "list_devices", lambda driver: [])
    status, out, err = cli("devices")
    assert (status, err) == (0, "") and out.startswith("No input was found. Check the cable")
    assert json.loads(cli("devices", "--json").out) == []


def test_a_driver_that_fails_hides_no_other(cli, monkeypatch):
    def list_devices(driver):
        if driver != "nidaqmx":
            raise SourceError("the library is missing")
        return [Device("device", "cDAQ1Mod1", 4, "NI 9234")]

    monkeypatch.setattr(capture, "list_devices", list_devices)
    status, out, err = cli("devices")
    assert status == 0 and 'device = "cDAQ1Mod1"' in out
    assert "soundcard inputs are not listed: the library is missing" in err
