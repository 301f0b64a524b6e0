"""What both outputs share: a thread that keeps a connection, and how alerts leave the outbox."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from edge_gslsf.errors import InputError
from edge_gslsf.publish.denials import Denials
from edge_gslsf.publish.link import ECHO_SECONDS, BrokerError, Handler, Link, SilenceError, Will, connect
from edge_gslsf.publish.settings import Mqtt
from edge_gslsf.state.messages import Alert, PointState, Status, Trend
from edge_gslsf.state.outbox import Outbox
from edge_gslsf.state.problems import Problems

log = logging.getLogger(__name__)

TRENDS_KEPT = 5_000
POLL_SECONDS = 0.05
FIRST_RETRY, SLOWEST_RETRY = 0.25, 5.0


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
    """The daemon's thread fills `states` and `trends`, and all else happens on the output's own."""

    name: ClassVar[str]
    alert_qos: ClassVar[int]
    client_id_suffix: ClassVar[str] = ""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.states: dict[str, PointState] = {}
        self.trends: deque[Trend] = deque(maxlen=TRENDS_KEPT)
        self.subscriptions: dict[str, Handler] = {}
        self.idle_at = 0.0  # when the output last found nothing to send
        self.stalled = False  # whether its last attempt to reach its audience failed
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self._run, name=self.name, daemon=True)
        self._client_id = node.settings.client_id_of(node.name) + self.client_id_suffix
        self.denials = Denials(self.name, node.problems)
        self._connected_before = False
        self._forget_session()

    def _forget_session(self) -> None:
        self._hears_itself = False
        self._unproven: set[int] = set()  # alerts sent with no way to tell whether they arrived
        self._subscribed: set[str] = set()
        self._told_states: dict[str, PointState] = {}
        self._told_status: Status | None = None

    @abstractmethod
    def will(self) -> Will:
        """The will for the next CONNECT packet."""

    @abstractmethod
    def greet(self, link: Link) -> None:
        """Begin a session."""

    def attend(self, link: Link) -> bool:
        """Act on what the broker has sent, and say whether messages may go out."""
        return True

    @abstractmethod
    def alert_message(self, alert: Alert) -> tuple[str, bytes]:
        """The topic and payload for one attempt."""

    def check_audience(self, link: Link) -> None:  # noqa: B027
        """Raise if an alert that the broker has just taken should nevertheless be kept."""

    @abstractmethod
    def send_state(self, link: Link, state: PointState) -> None: ...

    @abstractmethod
    def send_metrics(self, link: Link, metrics: Trend) -> None: ...

    @abstractmethod
    def send_status(self, link: Link, status: Status) -> None: ...

    @abstractmethod
    def part(self, link: Link) -> None:
        """End the session on purpose."""

    @abstractmethod
    def needs_echo(self, link: Link) -> bool:
        """Whether the broker would deny an alert without a word."""

    @contextmanager
    def listening_for_echo(self, link: Link, topic: str) -> Iterator[None]:
        """Learn from the message that the block publishes whether this user may read its own topics."""
        if not self.needs_echo(link):
            self.node.problems.resolve(f"{self.name} echo")
            yield
            return
        self.denials.attempt(link, "own topics", partial(link.subscribe, topic, self._hear, qos=0))
        yield
        if not link.wait(lambda: self._hears_itself, ECHO_SECONDS):
            self.node.problems.report(
                f"{self.name} echo",
                f"{link.broker} does not pass {topic} back and may be denying it, so alerts are sent but "
                "also kept; let this user write and read its own topics, or set echo = false",
            )

    def tell_status(self, link: Link) -> None:
        status = self.node.status()
        if status != self._told_status and self.denials.attempt(
            link, "status", partial(self.send_status, link, status)
        ):
            self._told_status = status

    def _run(self) -> None:
        delay, version = FIRST_RETRY, None
        while not self.stopping.is_set():
            began = time.monotonic()
            try:
                link = connect(self.node.settings, self._client_id, self.will, version)
                version = link.version
                self._hold_session(link)
                delay = FIRST_RETRY
            except InputError as error:
                # A frozen broker must not be taken for an old one. Any other may have been replaced.
                version = version if isinstance(error, SilenceError) else None
                self.node.problems.report(self.name, f"{self.name} output: {error}")
            except Exception as error:  # a dead thread would lose every later alert
                log.debug("%s output failed", self.name, exc_info=True)
                self.node.problems.report(
                    self.name, f"{self.name} output failed, and starts again: {error!r}"
                )
            self.stalled = True
            if time.monotonic() - began > SLOWEST_RETRY:
                delay = FIRST_RETRY
            self.node.outbox.tend()
            self.stopping.wait(delay)
            delay = min(2 * delay, SLOWEST_RETRY)

    def _hold_session(self, link: Link) -> None:
        """Return when asked to stop, or when the broker hangs up after a denial."""
        news = f"{self.name} output: connected to {link}"
        if not self._connected_before:
            log.info("%s", news)
        self.node.problems.resolve(self.name, news if self._connected_before else None)
        self._connected_before = True
        self._forget_session()
        try:
            self._subscribe(link)
            self.greet(link)
            self._serve(link)
            self.part(link)
        except BrokerError:
            if not link.ended_by_denial:
                raise
        finally:
            link.drop()

    def _serve(self, link: Link) -> None:
        while not self.stopping.is_set():
            began = time.monotonic()
            self.node.outbox.tend()
            self._subscribe(link)
            self.stalled = not self.attend(link)
            if not self.stalled:
                alerted = self._send_next_alert(link)
                self._send_states(link)
                if alerted:
                    continue
                self.tell_status(link)
                if self._send_trend(link):
                    continue
                self.idle_at = began
            try:
                link.wait(self.stopping.is_set, POLL_SECONDS)
            except BrokerError as error:
                cure = f"if this repeats, see whether another client uses the id {self._client_id}"
                raise type(error)(f"{error}; {cure}") from None

    def _subscribe(self, link: Link) -> None:
        for topic, handler in self.subscriptions.items():
            if topic not in self._subscribed and self.denials.attempt(
                link, topic, partial(link.subscribe, topic, handler)
            ):
                self._subscribed.add(topic)

    def _send_next_alert(self, link: Link) -> bool:
        """One alert is in flight at a time, so a repeat can only follow its original directly."""
        deaf = self.needs_echo(link) and not self._hears_itself
        for number, alert in self.node.outbox.waiting(self.name):
            subject = f"alerts of {alert.point}"
            if self.denials.holds(subject) or (deaf and number in self._unproven):
                continue
            if deaf and self._unproven:  # if access has been granted since, the older alerts must go first
                self._told_status = None
                self.tell_status(link)
            if not (deaf and self._hears_itself):
                self.denials.attempt(link, subject, partial(self._send_alert, link, number, alert))
            return True
        return False

    def _send_alert(self, link: Link, number: int, alert: Alert) -> None:
        topic, payload = self.alert_message(alert)
        if not self.needs_echo(link):
            link.publish(topic, payload, qos=self.alert_qos, vital=True)
        elif self._hears_itself:
            link.publish_echoed(topic, payload, qos=self.alert_qos)
        else:
            # Either denied, or allowed only to write. Once an echo comes, all are sent again in order.
            echoed = link.publish_echoed(topic, payload, qos=self.alert_qos, insist=False)
            if echoed:
                self._hear(b"", retained=False)
            if self._unproven or not echoed:
                self._unproven.add(number)
                return
        self.check_audience(link)
        self.node.outbox.delivered(number, self.name)

    def _send_states(self, link: Link) -> None:
        for point, state in self.states.copy().items():
            if self._told_states.get(point) is not state and self.denials.attempt(
                link, f"state of {point}", partial(self.send_state, link, state)
            ):
                self._told_states[point] = state

    def _send_trend(self, link: Link) -> bool:
        if not self.trends:
            return False
        metrics = self.trends.popleft()
        self.denials.attempt(link, f"metrics of {metrics.point}", partial(self.send_metrics, link, metrics))
        return True

    def _hear(self, _: bytes, retained: bool) -> None:
        if not retained:
            self._hears_itself = True
            self.node.problems.resolve(f"{self.name} echo", f"{self.name} output: messages come back now")
