"""A thread that keeps a connection to the broker, and lets outputs send on it."""

import logging
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from edge_gslsf.errors import InputError
from edge_gslsf.publish.backlog import CATCH_UP_RATE
from edge_gslsf.publish.failures import BrokerError, SilenceError
from edge_gslsf.publish.link import Link
from edge_gslsf.publish.negotiation import allows_sessions, connect, shortfalls
from edge_gslsf.publish.output import Output

log = logging.getLogger(__name__)

IDLE_SECONDS = 2.0  # new messages wake the sender at once; this is for retries and the keep-alive
FIRST_RETRY, SLOWEST_RETRY = 0.25, 5.0
ONE_SESSION = (
    "the broker allows this user only one session, and so one last will: if this node dies, Sparkplug "
    "tells of it but the JSON status stays online; set json = false, or allow a second session"
)


def open_session(outputs: Sequence[Output], known_version: str | None = None) -> Link:
    """Outputs that share a session use the first one's client id, and the last one's will."""
    return connect(outputs[0].node.settings, outputs[0].client_id, outputs[-1].will, known_version)


class Sender(threading.Thread):
    """Starts with every output, and hands the second to a sender of its own if the broker allows that.

    Threads: any thread may call `wake`, `stop` and `with_partner`, and read the attributes.
    """

    def __init__(self, outputs: Sequence[Output]) -> None:
        super().__init__(name=f"{outputs[0].name} output", daemon=True)
        self.idle_at = 0.0  # when it last found nothing left to send
        self.connected = False
        self.stalled = False  # whether it last failed to reach the broker, or the Sparkplug host
        self._outputs, self._node = outputs, outputs[0].node
        self._partner: Sender | None = None
        self._stopping = threading.Event()
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._wake_reader.setblocking(False)
        self._wake_writer.setblocking(False)
        self._version: str | None = None
        self._connected_before = False

    def with_partner(self) -> list["Sender"]:
        return [self, self._partner] if self._partner else [self]

    def wake(self) -> None:
        with suppress(OSError):  # full, so it will wake anyway; or closed, as it has ended
            self._wake_writer.send(b"!")

    def stop(self) -> None:
        self._stopping.set()
        for sender in self.with_partner():
            sender.wake()

    def run(self) -> None:
        delay = FIRST_RETRY
        with self._wake_reader, self._wake_writer:
            while not self._stopping.is_set():
                began = time.monotonic()
                if self._try_session() or time.monotonic() - began > SLOWEST_RETRY:
                    delay = FIRST_RETRY
                self.connected, self.stalled = False, True
                self._node.outbox.tend()
                self._stopping.wait(delay)
                delay = min(2 * delay, SLOWEST_RETRY)

    def _try_session(self) -> bool:
        """Say whether the session ended without a failure to report."""
        try:
            if len(self._outputs) > 1:
                self._split_if_allowed()
            link = open_session(self._outputs, self._version)
            self._version = link.terms.version
            self._hold_session(link)
            return True
        except InputError as error:
            # A frozen broker must not be taken for an old one. Any other may have been replaced.
            if not isinstance(error, SilenceError):
                self._version = None
            self._node.problems.report(self.name, f"{self.name}: {error}")
        except Exception as error:  # a dead thread would lose every later alert
            log.debug("%s failed", self.name, exc_info=True)
            self._node.problems.report(self.name, f"{self.name} failed, and starts again: {error!r}")
        return False

    def _split_if_allowed(self) -> None:
        if not allows_sessions(self._node.settings, [output.client_id for output in self._outputs]):
            self._node.problems.report("one session", ONE_SESSION)
            return
        self._node.problems.resolve("one session")
        partner = Sender(self._outputs[1:])
        partner._stopping = self._stopping
        partner.start()
        self._outputs, self._partner = self._outputs[:1], partner

    def _hold_session(self, link: Link) -> None:
        """Return when asked to stop, or when the broker hangs up after a denial."""
        self._log_connection(link)
        self.connected = True
        try:
            for output in self._outputs:
                output.begin(link)
            while not self._stopping.is_set():
                self._send_and_listen(link)
            for output in self._outputs:
                output.end_session(link)
            link.close(with_will=self._outputs[-1].will_follows_disconnect)
        except BrokerError:
            if not link.ended_by_denial:
                raise
        finally:
            link.drop()

    def _log_connection(self, link: Link) -> None:
        news = f"{self.name}: connected to {link}"
        if not self._connected_before:
            log.info("%s", news)
            for shortfall in shortfalls(link):
                log.warning("%s", shortfall)
        self._node.problems.resolve(self.name, news if self._connected_before else None)
        self._connected_before = True

    def _send_and_listen(self, link: Link) -> None:
        """It listens after every message, so that a backlog never makes it miss a command."""
        with suppress(BlockingIOError):
            self._wake_reader.recv(1 << 16)
        began = time.monotonic()
        self._node.outbox.tend()
        steps = [output.step(link) for output in self._outputs]
        self.stalled = not all(output.may_send for output in self._outputs)
        if any(steps) or self._stopping.is_set():
            pause = 0.0
        elif any(output.may_send and output.trends for output in self._outputs):
            pause = 1 / CATCH_UP_RATE
        else:
            pause = min(IDLE_SECONDS, self._node.settings.keepalive / 4)
            if not self.stalled:
                self.idle_at = began
        try:
            link.listen(pause, self._wake_reader)
        except BrokerError as error:
            cure = f"if this repeats, see whether another client uses the id {self._outputs[0].client_id}"
            raise type(error)(f"{error}; {cure}") from None
