"""What the JSON and Sparkplug outputs share: the messages that wait, and the order in which they go."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from edge_gslsf.monitor.alarms import AlarmState
from edge_gslsf.monitor.verdict import Verdict
from edge_gslsf.publish.backlog import TrendBacklog
from edge_gslsf.publish.delivery import Delivery
from edge_gslsf.publish.denials import Denials
from edge_gslsf.publish.link import Handler, Link, Will
from edge_gslsf.publish.settings import Mqtt
from edge_gslsf.state.messages import Alert, PointState, Status, Trend, now
from edge_gslsf.state.outbox import Outbox
from edge_gslsf.state.problems import Problems


@dataclass(frozen=True)
class Node:
    """The daemon, as an output sees it."""

    name: str
    points: Sequence[str]
    settings: Mqtt
    outbox: Outbox
    problems: Problems
    status: Callable[[], Status]


class Output(ABC):
    """One way of putting the daemon's messages on a broker. A subclass supplies the topics and payloads.

    Threads: the daemon's thread fills `states`, `trends` and `removed`, and `subscriptions` before the
    start. Every method is called by the output's sender.
    """

    name: ClassVar[str]
    alert_qos: ClassVar[int]
    client_id_suffix: ClassVar[str] = ""
    will_follows_disconnect: ClassVar[bool] = False

    def __init__(self, node: Node) -> None:
        self.node = node
        self.client_id = node.settings.client_id_of(node.name) + self.client_id_suffix
        self.states: dict[str, PointState] = {}
        self.trends = TrendBacklog()
        self.removed: set[str] = set()  # points that have left the configuration, still to be taken down
        self.subscriptions: dict[str, Handler] = {}
        self.denials = Denials(self.name, node.problems)
        self.may_send = True  # false while a Sparkplug host is awaited

    def begin(self, link: Link) -> None:
        """Start a session, in which the broker has been told nothing yet."""
        self.delivery = Delivery(self, link)
        self._subscribed: set[str] = set()
        self._sent_states: dict[str, PointState] = {}
        self._sent_status: Status | None = None
        self._subscribe(link)
        self.start_session(link)

    def step(self, link: Link) -> bool:
        """Send an alert and the states, or else the status and a trend. Says whether more may be due."""
        self._subscribe(link)
        self.may_send = self.get_ready(link)
        if not self.may_send:
            return False
        alerted = self.delivery.send_next()
        self._send_changed_states(link)
        if alerted:
            return True
        self._take_down_removed(link)
        self.send_changed_status(link)
        return self._send_due_trend(link)

    def send_changed_status(self, link: Link) -> None:
        status = self.node.status()
        send = partial(self.send_status, link, status)
        if status != self._sent_status and self.denials.attempt(link, "status", send):
            self._sent_status = status

    def repeat_status(self, link: Link) -> None:
        self._sent_status = None
        self.send_changed_status(link)

    def publish_with_proof(self, link: Link, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Raises unless the broker is known to have taken the message."""
        if self.needs_echo(link):
            link.publish_echoed(topic, payload, qos=self.alert_qos, retain=retain)
        else:
            link.publish(topic, payload, qos=self.alert_qos, retain=retain, vital=True)

    def state_of_standing_alarms(self, point: str) -> PointState | None:
        """What is known of a point before its first verdict: any alarm from before the restart."""
        alarms = self.node.outbox.alarms.get(point, AlarmState())
        if not (alarm := alarms.bearing or alarms.sensor):
            return None
        shared = set(Verdict.__struct_fields__) & set(alarm.__struct_fields__)
        return PointState.of(point, now(), Verdict(**{name: getattr(alarm, name) for name in shared}), alarms)

    def _subscribe(self, link: Link) -> None:
        for topic, handler in self.subscriptions.items():
            subscribe = partial(link.subscribe, topic, handler)
            if topic not in self._subscribed and self.denials.attempt(link, topic, subscribe):
                self._subscribed.add(topic)

    def _send_changed_states(self, link: Link) -> None:
        for point, state in self.states.copy().items():
            if self._sent_states.get(point) is state:
                continue
            if self.denials.attempt(link, f"state of {point}", partial(self.send_state, link, state)):
                self._sent_states[point] = state

    def _take_down_removed(self, link: Link) -> None:
        for point in self.removed.copy():
            if self.denials.attempt(link, f"state of {point}", partial(self.take_down, link, point)):
                self.removed.discard(point)

    def _send_due_trend(self, link: Link) -> bool:
        if (trend := self.trends.due()) is None:
            return False
        sent = self.denials.attempt(link, f"metrics of {trend.point}", partial(self.send_trend, link, trend))
        self.trends.remove(trend, sent=sent)
        return True

    # What a subclass supplies.

    @abstractmethod
    def will(self) -> Will:
        """The will for the next CONNECT packet."""

    @abstractmethod
    def needs_echo(self, link: Link) -> bool:
        """Whether the broker would deny an alert without a word."""

    @abstractmethod
    def start_session(self, link: Link) -> None:
        """Send what comes first in a session."""

    def get_ready(self, link: Link) -> bool:
        """Act on what the broker has sent, and say whether messages may go out."""
        return True

    def check_host(self, link: Link) -> None:  # noqa: B027
        """Raise if a message that the broker has just taken should nevertheless be kept."""

    @abstractmethod
    def alert_message(self, alert: Alert) -> tuple[str, bytes]:
        """The topic and payload for one attempt."""

    @abstractmethod
    def send_state(self, link: Link, state: PointState) -> None: ...

    @abstractmethod
    def send_trend(self, link: Link, trend: Trend) -> None: ...

    @abstractmethod
    def send_status(self, link: Link, status: Status) -> None: ...

    @abstractmethod
    def take_down(self, link: Link, point: str) -> None:
        """Tell subscribers that a point is no more."""

    @abstractmethod
    def end_session(self, link: Link) -> None:
        """Send what comes last in a session that ends on purpose."""

    @abstractmethod
    def try_topics(self, link: Link, alerts: Sequence[Alert]) -> None:
        """For `check`: use each topic once, and raise `InputError` for the first that does not work."""
