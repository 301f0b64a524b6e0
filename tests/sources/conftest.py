import json
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from edge_gslsf.sources.events import Block, Ended, Outage
from edge_gslsf.sources.feeds import Feeds
from tests.support.broker import PATIENCE


class Watcher:
    """Takes the events of one running source."""

    def __init__(self, feeds):
        self.feeds, self.events = feeds, []

    def until(self, kind, condition=lambda _: True):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            if taken := self.feeds.get(0.1):
                self.events.append(event := taken[1])
                if isinstance(event, kind) and condition(event):
                    return event
        pytest.fail(f"no such {kind.__name__}; the last events were {self.events[-3:]}")

    def outage(self, words=""):
        return self.until(Outage, lambda outage: words in outage.reason)

    def samples(self):
        return np.concatenate([event.samples for event in self.events if isinstance(event, Block)])

    def to_the_end(self):
        assert self.until(Ended).error is None
        return self.samples()


@pytest.fixture
def watch():
    with ExitStack() as stack:
        yield lambda source, *channels: Watcher(stack.enter_context(Feeds({"it": (source, channels)})))


@pytest.fixture
def capture_processes():
    def find(parent=None):
        found = []
        for child in psutil.Process(parent).children():
            with suppress(psutil.NoSuchProcess):
                found += [child] if "edge_gslsf.sources.drivers" in child.cmdline() else []
        return found

    return find


class Hardware:
    def __init__(self, folder):
        self.folder = folder

    def fail(self, fault):
        (self.folder / "fault").write_text(fault)

    @property
    def state(self):
        return json.loads((self.folder / "state").read_text())


@pytest.fixture
def daq(tmp_path_factory, monkeypatch):
    """An MCC 172 at address 3 and an NI 9234 called Mod1, both fake."""
    folder = tmp_path_factory.mktemp("daq")
    monkeypatch.setenv("FAKE_DAQ", str(folder))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "vendors"), prepend=":")
    return Hardware(folder)
