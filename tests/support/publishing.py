"""Publishers and messages for tests of the way from the outbox to a broker."""

from contextlib import ExitStack

import pytest

from edge_gslsf.publish.messages import Alert
from edge_gslsf.publish.publisher import Publisher
from edge_gslsf.publish.settings import Mqtt

POINTS = ("pump", "fan")


def alert(point="pump", **fields):
    usual = {"event": "raised", "severity": "alarm", "state": "fault", "reason": "The outer race rings."}
    return Alert(point=point, **usual | fields)


def ids(alerts):
    return [each["id"] if isinstance(each, dict) else each.id for each in alerts]


@pytest.fixture
def publisher(broker, tmp_path):
    """Start a publisher for the node `line` with these `[mqtt]` settings."""
    with ExitStack() as running:
        yield lambda **settings: running.enter_context(
            Publisher("line", POINTS, Mqtt(**{"port": broker.port} | settings), tmp_path)
        )
