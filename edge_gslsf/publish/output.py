"""What both outputs share: a thread that keeps a connection, and how alerts leave the outbox."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

from edge_gslsf.errors import InputError
from edge_gslsf.publish.link import ECHO_SECONDS, BrokerError, DeniedError, Handler, Link, Will, connect
from edge_gslsf.publish.messages import Alert, Metrics, State, Status
from edge_gslsf.publish.outbox import Outbox
from edge_gslsf.publish.problems import Problems
from edge_gslsf.publish.settings import Mqtt

log = logging.getLogger(__name__)

TRENDS_KEPT = 5_000
POLL_SECONDS = 0.05
FIRST_RETRY, SLOWEST_RECONNECT, SLOWEST_RESEND = 0.25, 5.0, 30.0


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
    client_id_suffix: ClassVar[str] = ""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.states: dict[str, State] = {}
        self.trends: deque[Metrics] = deque(maxlen=TRENDS_KEPT)
        self.subscriptions: dict[str, Handler] = {}
        self.idle_at = 0.0  # when the output last found nothing to send
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self._run, name=self.name, daemon=True)
        self._client_id = node.settings.client_id_of(node.name) + self.client_id_suffix
        self._forget_session()

    def _forget_session(self) -> None:
        self._hears_itself = False
        self._unproven: set[int] = set()  # alerts sent with no way to tell whether they arrived
        self._held: dict[str, tuple[float, float]] = {}  # by point: until when, and for how long
        self._told_states: dict[str, State] = {}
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
    def send_alert(self, link: Link, alert: Alert, *, echoed: bool) -> None: ...

    @abstractmethod
    def send_state(self, link: Link, state: State) -> None: ...

    @abstractmethod
    def send_metrics(self, link: Link, metrics: Metrics) -> None: ...

    @abstractmethod
    def send_status(self, link: Link, status: Status) -> None: ...

    @abstractmethod
    def part(self, link: Link) -> None:
        """End the session on purpose."""

    @abstractmethod
    def needs_echo(self, link: Link) -> bool:
        """Whether the broker would deny an alert without a word."""

    @contextmanager
    def reporting_denial(self, subject: str) -> Iterator[None]:
        try:
            yield
        except DeniedError as error:
            self.node.problems.report(f"{self.name} {subject}", str(error))
        else:
            self.node.problems.resolve(f"{self.name} {subject}")

    @contextmanager
    def listening_for_echo(self, link: Link, topic: str) -> Iterator[None]:
        """Learn from the message that the block publishes whether this user may read its own topics."""

        def hear(_: bytes, retained: bool) -> None:
            if not retained and not self._hears_itself:
                self._hears_itself = True
                self.node.problems.resolve(f"{self.name} echo", f"{link.broker} now passes on {topic}")

        if not self.needs_echo(link):
            yield
            return
        with self.reporting_denial("own topics"):
            link.subscribe(topic, hear, qos=0)
        yield
        if not link.wait(lambda: self._hears_itself, ECHO_SECONDS):
            self.node.problems.report(
                f"{self.name} echo",
                f"{link.broker} does not pass {topic} back and may be denying it, so alerts are sent but "
                "also kept; let this user write and read its own topics, or set echo = false",
            )

    def tell_status(self, link: Link) -> None:
        if (status := self.node.status()) != self._told_status:
            self._told_status = status
            with self.reporting_denial("status"):
                self.send_status(link, status)

    def _run(self) -> None:
        delay = FIRST_RETRY
        while not self.stopping.is_set():
            began = time.monotonic()
            try:
                self._hold_session()
            except InputError as error:
                self.node.problems.report(self.name, f"{self.name} output: {error}")
            except Exception as error:  # a dead thread would lose every later alert
                log.debug("%s output failed", self.name, exc_info=True)
                self.node.problems.report(
                    self.name, f"{self.name} output failed, and starts again: {error!r}"
                )
            if time.monotonic() - began > SLOWEST_RECONNECT:
                delay = FIRST_RETRY
            self.node.outbox.tend()
            self.stopping.wait(delay)
            delay = min(2 * delay, SLOWEST_RECONNECT)

    def _hold_session(self) -> None:
        link = connect(self.node.settings, self._client_id, self.will)
        try:
            log.info("%s output: connected to %s", self.name, link)
            self.node.problems.resolve(self.name)
            self._forget_session()
            for topic, handler in self.subscriptions.items():
                with self.reporting_denial(topic):
                    link.subscribe(topic, handler)
            self.greet(link)
            self._serve(link)
            self.part(link)
        finally:
            link.drop()

    def _serve(self, link: Link) -> None:
        while not self.stopping.is_set():
            began = time.monotonic()
            self.node.outbox.tend()
            if self.attend(link):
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
                raise BrokerError(f"{error}; {cure}") from None

    def _send_next_alert(self, link: Link) -> bool:
        """One alert is in flight at a time, so a repeat can only follow its original directly."""
        echoed = self.needs_echo(link)
        deaf = echoed and not self._hears_itself
        held = {point for point, (until, _) in self._held.items() if until > time.monotonic()}
        for number, alert in self.node.outbox.waiting(self.name):
            if alert.point in held or (deaf and number in self._unproven):
                continue
            if deaf:  # if access has been granted since, the older alerts must go first
                self.tell_status(link)
                if self._hears_itself:
                    return True
            with self.reporting_denial(f"alerts of {alert.point}"):
                try:
                    self.send_alert(link, alert, echoed=echoed and not deaf)
                except DeniedError:  # this point's alerts wait in order, while the others' go on
                    delay = min(2 * self._held.get(alert.point, (0, FIRST_RETRY))[1], SLOWEST_RESEND)
                    self._held[alert.point] = time.monotonic() + delay, delay
                    raise
                self._held.pop(alert.point, None)
                if deaf:
                    self._unproven.add(number)
                else:
                    self.node.outbox.delivered(number, self.name)
            return True
        return False

    def _send_states(self, link: Link) -> None:
        for point, state in self.states.copy().items():
            if self._told_states.get(point) is not state:
                self._told_states[point] = state
                with self.reporting_denial(f"state of {point}"):
                    self.send_state(link, state)

    def _send_trend(self, link: Link) -> bool:
        if not self.trends:
            return False
        metrics = self.trends.popleft()
        with self.reporting_denial(f"metrics of {metrics.point}"):
            self.send_metrics(link, metrics)
        return True
