"""Trying the broker for `check`, without disturbing a daemon that runs."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import json
from msgspec.structs import replace

from edge_gslsf.publish.link import CONNECT_SECONDS, ECHO_SECONDS, BrokerError, connect
from edge_gslsf.publish.publisher import Publisher, output_kinds
from edge_gslsf.publish.settings import Mqtt
from edge_gslsf.publish.sparkplug.host import PrimaryHost
from edge_gslsf.publish.topics import topic
from edge_gslsf.state.messages import Alert
from edge_gslsf.state.outbox import Outbox
from edge_gslsf.state.problems import Problems
from edge_gslsf.state.update import Update


def probe(
    node: str, points: Sequence[str], settings: Mqtt, *, test_alert: bool = False, daemon_runs: bool = False
) -> str:
    """Say in a line what works, or raise `InputError` with the cause."""
    output_kinds(settings)  # fails here, as it would in the daemon, if a library is missing
    alerts = [
        Alert(point=point, event="raised", severity="warning", state="unknown", reason="A test.", test=True)
        for point in points
        if test_alert
    ]
    with closing(connect(settings, f"{settings.client_id_of(node)}-check")) as link:
        findings = [f"connected to {link}"]
        echoed = settings.echo and link.denies_silently
        publish = link.publish_echoed if echoed else partial(link.publish, vital=True)
        if settings.json and alerts:
            for alert in alerts:
                publish(topic(node, alert.point, "alert"), json.encode(alert))
            findings.append("sent a test alert for each point")
        elif settings.json:
            publish(topic(node, "check"), b"{}")
        if settings.sparkplug and settings.sparkplug.primary_host:
            host = PrimaryHost(link, settings.sparkplug.primary_host)
            if not link.wait(lambda: host.online, ECHO_SECONDS):
                raise BrokerError(host.absence)
            findings.append("the primary host is online")

    if settings.sparkplug and alerts and daemon_runs:
        findings.append("no Sparkplug test alert can be sent while the daemon holds the session")
    elif settings.sparkplug and alerts:
        _send_in_session(node, points, replace(settings, json=False), alerts)
        findings.append("sent a Sparkplug test alert for each point")
    return "; ".join(findings)


def _send_in_session(node: str, points: Sequence[str], settings: Mqtt, alerts: Sequence[Alert]) -> None:
    patience = CONNECT_SECONDS + 2 * ECHO_SECONDS
    problems = Problems()
    with TemporaryDirectory() as scratch:
        outbox = Outbox(Path(scratch), problems)
        with Publisher(node, points, settings, outbox, problems) as publisher:
            publisher.flush(patience)  # alerts from before the births would be sent as history
            for alert in alerts:
                outbox.commit(Update(time=alert.time, point=alert.point, alerts=(alert,)))
            if not publisher.flush(patience):
                raise BrokerError("; ".join(publisher.problems) or "the broker did not take the test alert")
