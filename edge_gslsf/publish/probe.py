"""Trying the broker for `check`, without disturbing a daemon that runs."""

from collections.abc import Sequence
from contextlib import closing

from msgspec import json

from edge_gslsf.publish.link import connect
from edge_gslsf.publish.messages import Alert
from edge_gslsf.publish.settings import Mqtt
from edge_gslsf.publish.topics import topic


def probe(
    node: str, points: Sequence[str], settings: Mqtt, *, test_alert: bool = False, daemon_runs: bool = False
) -> str:
    """Say in a line what works, or raise `InputError` with the cause."""
    with closing(connect(settings, f"{settings.client_id or f'edge-gslsf-{node}'}-check")) as link:
        publish = link.publish_echoed if settings.echo and link.version != "5" else link.publish
        if not test_alert:
            publish(topic(node, "check"), b"{}")
            return f"connected to {link}"
        for point in points:
            alert = Alert(
                point=point, event="raised", severity="warning", state="unknown", reason="A test.", test=True
            )
            publish(topic(node, point, "alert"), json.encode(alert))
        return f"connected to {link}; sent a test alert for each point"
