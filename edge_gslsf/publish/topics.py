"""The JSON output: one message type a topic, under `edge-gslsf/<node>/`."""

from msgspec import json
from msgspec.structs import replace

from edge_gslsf.publish.link import Link, Will
from edge_gslsf.publish.output import Node, Output
from edge_gslsf.state.messages import Alert, Offline, PointState, Status, Trend, now

_OFFLINE = json.encode(Offline())


def topic(node: str, *levels: str) -> str:
    return "/".join(("edge-gslsf", node, *levels))


class JsonOutput(Output):
    name = "JSON"
    alert_qos = 1

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._status_topic = topic(node.name, "status")

    def will(self) -> Will:
        return Will(self._status_topic, _OFFLINE, retain=True)

    def needs_echo(self, link: Link) -> bool:
        return self.node.settings.echo and link.denies_silently

    def greet(self, link: Link) -> None:
        with self.listening_for_echo(link, self._status_topic):
            self.tell_status(link)

    def alert_message(self, alert: Alert) -> tuple[str, bytes]:
        return topic(self.node.name, alert.point, "alert"), json.encode(alert)

    def send_state(self, link: Link, state: PointState) -> None:
        link.publish(topic(self.node.name, state.point, "state"), json.encode(state), retain=True)

    def send_metrics(self, link: Link, metrics: Trend) -> None:
        link.publish(topic(self.node.name, metrics.point, "metrics"), json.encode(metrics))

    def send_status(self, link: Link, status: Status) -> None:
        link.publish(self._status_topic, json.encode(replace(status, time=now())), retain=True)

    def part(self, link: Link) -> None:
        link.publish(self._status_topic, _OFFLINE, retain=True)
        link.close()
