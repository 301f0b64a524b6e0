"""One connection to the broker, driven by the thread that owns it: each call returns once it has an answer.

paho's own thread and reconnection are not used. They queue without limit, reuse the old will, and hide the
cause of a failure.
"""

import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.reasoncodes import ReasonCode

from edge_gslsf.errors import InputError
from edge_gslsf.publish import credentials
from edge_gslsf.publish.settings import Mqtt

CONNECT_SECONDS = 10.0
NEGOTIATE_SECONDS = 2.0
ECHO_SECONDS = 3.0
_NO_TOPIC = "edge-gslsf/none"
_SILENT = "has stopped answering"
_VERSIONS = {"5": MQTTProtocolVersion.MQTTv5, "3.1.1": MQTTProtocolVersion.MQTTv311}

Handler = Callable[[bytes, bool], None]  # of a payload, and whether it was retained


class BrokerError(InputError):
    """The connection could not be made, or is of no more use."""


class SilenceError(BrokerError):
    """The broker keeps the connection open, but says nothing."""


class HungUpError(BrokerError):
    """The broker closed the connection at a request, which is how some deny a topic."""


class DeniedError(InputError):
    """The broker refuses one topic."""


class _NotUnderstoodError(BrokerError):
    """The broker may not speak this version of the protocol."""


class Will(NamedTuple):
    topic: str
    payload: bytes
    retain: bool


def connect(
    settings: Mqtt, client_id: str, will: Callable[[], Will] | None = None, known_version: str | None = None
) -> "Link":
    """Start a clean session. MQTT 5 is tried first, as only it tells of a denied topic."""
    if version := known_version if settings.protocol == "auto" else settings.protocol:
        return Link(settings, version, client_id, will, CONNECT_SECONDS)
    try:
        return Link(settings, "5", client_id, will, NEGOTIATE_SECONDS)
    except (_NotUnderstoodError, SilenceError):  # amqtt misreads the packet, and waits for more
        return Link(settings, "3.1.1", client_id, will, CONNECT_SECONDS)


class Link:
    def __init__(
        self, settings: Mqtt, version: str, client_id: str, will: Callable[[], Will] | None, patience: float
    ) -> None:
        self.version = version
        self.broker = "the broker at {}:{}".format(*settings.address)
        self.denies_silently = version != "5"
        self._settings = settings
        self._will = will
        self._answers: dict[int, ReasonCode | None] = {}  # by packet number; 0 is the CONNECT
        self._handlers: dict[str, Handler] = {}
        self.ended_by_denial = False
        self._accepted: set[str] = set()
        self._last_words = ""

        client = self._client = paho.Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=_VERSIONS[version], reconnect_on_failure=False
        )
        client.on_socket_open = self._on_socket_open
        client.connect_timeout = CONNECT_SECONDS
        client.on_connect = lambda _, __, ___, reason, ____: self._answers.update({0: reason})
        client.on_publish = lambda _, __, number, reason, ___: self._answers.update({number: reason})
        client.on_subscribe = lambda _, __, number, reasons, ___: self._answers.update({number: reasons[0]})
        client.on_unsubscribe = lambda _, __, number, *___: self._answers.update({number: None})
        client.on_disconnect = self._on_disconnect
        client.on_message = self._on_message
        client.on_log = self._on_log
        if settings.username:
            client.username_pw_set(settings.username, credentials.password(settings))
        if context := credentials.tls_context(settings):
            client.tls_set_context(context)
        try:
            self._log_in(patience)
        except BaseException:
            self.drop()
            raise

    def __str__(self) -> str:
        return f"{self.broker} (MQTT {self.version}{', TLS' if self._settings.encrypted else ''})"

    @property
    def is_open(self) -> bool:
        return self._client.socket() is not None

    def publish(
        self, topic: str, payload: bytes, *, qos: int = 1, retain: bool = False, vital: bool = False
    ) -> None:
        """Where success is not acknowledged, a vital message or a topic's first is followed by a question.

        The answer shows that the broker read the message and did not hang up at it.
        """
        what = f"a message on {topic}"
        self._ask(lambda: self._client.publish(topic, payload, qos, retain).mid, what)
        if (self.denies_silently or not qos) and (vital or topic not in self._accepted):
            self._ask(lambda: self._client.unsubscribe(_NO_TOPIC)[1], what)
            self._accepted.add(topic)

    def publish_echoed(self, topic: str, payload: bytes, *, qos: int = 1, insist: bool = True) -> bool:
        """Publish, and say whether the message came back: the only proof where a denial is silent."""
        heard: list[bytes] = []
        with suppress(DeniedError):
            self.subscribe(topic, lambda body, _: heard.append(body), qos=0)
        self.publish(topic, payload, qos=qos, vital=True)
        echoed = self.wait(lambda: payload in heard, ECHO_SECONDS if insist else 0)
        del self._handlers[topic]
        self._ask(lambda: self._client.unsubscribe(topic)[1], f"a message on {topic}")
        if insist and not echoed:
            raise DeniedError(
                f"{self.broker} did not pass on a message on {topic}; let this user write and read that topic"
            )
        return echoed

    def subscribe(self, topic: str, handler: Handler, *, qos: int = 1) -> None:
        self._handlers[topic] = handler
        self._ask(lambda: self._client.subscribe(topic, qos)[1], f"a subscription to {topic}")

    def wait(self, condition: Callable[[], object], seconds: float) -> bool:
        """Serve the connection until the condition holds or the time is up."""
        deadline = time.monotonic() + seconds
        while not condition():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            if self._client.loop(min(left, 1.0)) and not condition():
                self.drop()
                kind = SilenceError if self._last_words == _SILENT else BrokerError
                raise kind(f"{self.broker} {self._last_words or 'closed the connection'}")
        return True

    def close(self, *, with_will: bool = False) -> None:
        """Say goodbye. Only MQTT 5 can ask that the will be sent all the same."""
        reason = ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message") if with_will else None
        self._client.disconnect(reason)
        self.drop()

    def drop(self) -> None:
        """Hang up, so that the broker sends the will."""
        self._client._reset_sockets()

    def _log_in(self, patience: float) -> None:
        try:
            self._client.connect(*self._settings.address, self._settings.keepalive)
        except (OSError, UnicodeError) as error:
            raise BrokerError(self._explain(error)) from None
        try:
            answered = self.wait(lambda: 0 in self._answers, patience)
        except BrokerError as error:
            cure = "the client certificate" if self._settings.encrypted else "port, tls and protocol"
            raise _NotUnderstoodError(f"{error} before the login; check {cure}") from None
        if not answered:
            raise SilenceError(f"{self.broker} does not answer; check the port and the broker")
        if (reason := self._answers.pop(0)) is None or not reason.is_failure:
            return
        if reason in ("Not authorized", "Bad user name or password"):
            raise BrokerError(f"{self.broker} refused the login ({reason}); check username and the password")
        if reason in (
            "Unsupported protocol version",
            "Unspecified error",
            "Malformed packet",
            "Protocol error",
        ):
            raise _NotUnderstoodError(f"{self.broker} refused MQTT {self.version} ({reason}); check protocol")
        raise BrokerError(f"{self.broker} refused the connection ({reason}); see its log")

    def _explain(self, error: Exception) -> str:
        if isinstance(error, ssl.SSLCertVerificationError):
            cause = error.verify_message.rstrip(".")
            return f"{self.broker} has a bad certificate ({cause}); check ca_file, host and the clock"
        cause = getattr(error, "reason", None) or getattr(error, "strerror", None) or str(error)
        if isinstance(error, ssl.SSLError | ConnectionResetError) and self._settings.encrypted:
            return f"TLS with {self.broker} failed ({cause}); check that the port speaks TLS, and cert_file"
        return f"cannot reach {self.broker} ({cause}); check host, port and that it is running"

    def _ask(self, send: Callable[[], int | None], what: str) -> None:
        """Send a packet, and wait for the broker's consent."""
        if not self.is_open:
            raise BrokerError(f"{self.broker} closed the connection")
        number = send() or -1
        try:
            answered = self.wait(lambda: number in self._answers, max(self._settings.keepalive, ECHO_SECONDS))
        except SilenceError:
            raise
        except BrokerError as error:
            raise HungUpError(f"{error} at {what}; if this repeats, its access rules deny that") from None
        if not answered:
            raise SilenceError(f"{self.broker} {_SILENT}")
        if (reason := self._answers.pop(number)) is not None and reason.is_failure:
            with suppress(BrokerError):  # if the broker hangs up too, the next request is not to blame
                self._ask(lambda: self._client.unsubscribe(_NO_TOPIC)[1], what)
            raise DeniedError(f"{self.broker} denied {what} ({reason}); check its access rules")

    def _on_socket_open(self, client: paho.Client, _: None, channel: Any) -> None:
        """Runs just before the CONNECT packet, so no will is made for a broker that was not reached."""
        channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._will:
            will = self._will()
            client.will_set(will.topic, will.payload, qos=1, retain=will.retain)

    def _on_message(self, _: paho.Client, __: None, message: paho.MQTTMessage) -> None:
        if handler := self._handlers.get(message.topic):
            handler(bytes(message.payload), message.retain)

    def _on_disconnect(
        self, _: paho.Client, __: None, flags: paho.DisconnectFlags, reason: ReasonCode, ___: object
    ) -> None:
        if reason == "Keep alive timeout":
            self._last_words = _SILENT
        elif flags.is_disconnect_packet_from_server:
            self._last_words = f"closed the connection ({reason})"

    def _on_log(self, _: paho.Client, __: None, level: int, text: str) -> None:
        # TLS 1.3 rejects a client certificate after the handshake, and paho tells only its log.
        if level == paho.MQTT_LOG_ERR and "ALERT" in text and ("CERTIFICATE" in text or "UNKNOWN_CA" in text):
            self._last_words = "refused the client certificate, or its absence,"
