"""The daemon's one way out. No method but `flush` and leaving waits for the network."""

import time
from collections.abc import Sequence
from typing import Self

from msgspec.structs import replace

from edge_gslsf.publish import credentials
from edge_gslsf.publish.link import Handler
from edge_gslsf.publish.output import Node, Output
from edge_gslsf.publish.sender import Sender
from edge_gslsf.publish.settings import Mqtt
from edge_gslsf.publish.topics import JsonOutput
from edge_gslsf.state.messages import Status
from edge_gslsf.state.outbox import Outbox
from edge_gslsf.state.problems import Problems
from edge_gslsf.state.update import Update

PARTING_SECONDS = 1.0


def output_kinds(settings: Mqtt) -> list[type[Output]]:
    kinds: list[type[Output]] = [JsonOutput] if settings.json else []
    if settings.sparkplug:
        from edge_gslsf.publish.sparkplug.session import SparkplugOutput  # loads protobuf

        kinds.append(SparkplugOutput)
    return kinds


class Publisher:
    """Connects on entering, and says goodbye on leaving.

    Threads: call it from one thread. The sending is done by threads of its own.
    """

    def __init__(
        self, node: str, points: Sequence[str], settings: Mqtt, outbox: Outbox, problems: Problems
    ) -> None:
        credentials.password(settings)  # a wrong path is an error now, not a retry for ever
        credentials.tls_context(settings)
        kinds = output_kinds(settings)
        self._outbox, self._problems = outbox, problems
        outbox.deliver_to(kind.name for kind in kinds)
        self._status = Status()
        seen = Node(node, points, settings, self._outbox, self._problems, self._present_status)
        self._outputs = [kind(seen) for kind in kinds]
        self._sender = Sender(self._outputs)

    def __enter__(self) -> Self:
        self._sender.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Leave within about a second. Alerts that were not delivered wait in the outbox."""
        deadline = time.monotonic() + PARTING_SECONDS
        self._sender.stop()
        for sender in self._sender.with_partner():
            sender.join(max(0, deadline - time.monotonic()))
        self._outbox.close()

    @property
    def depth(self) -> int:
        return len(self._outbox)

    @property
    def alive(self) -> bool:
        return all(sender.is_alive() for sender in self._sender.with_partner())

    @property
    def listening(self) -> bool:
        """Whether messages on the subscribed topics can arrive, as they do while a Sparkplug host is away."""
        return self._sender.connected

    @property
    def stalled(self) -> bool:
        """Whether an output has found that it cannot send at present."""
        return any(sender.stalled for sender in self._sender.with_partner())

    @property
    def problems(self) -> list[str]:
        return self._problems.standing()

    def subscribe(self, topic: str, handler: Handler) -> None:
        """Before entering: have `handler(payload, retained)` called, on another thread, for one topic."""

        def guarded(payload: bytes, retained: bool) -> None:
            try:
                handler(payload, retained)
            except Exception as error:  # else one retained message would end every session
                self._problems.report(topic, f"cannot use the message on {topic}: {type(error).__name__}")

        self._outputs[0].subscriptions[topic] = guarded

    def send(self, update: Update) -> None:
        """A sink. Alerts come through the outbox. Of the states that wait, only the latest is sent."""
        for output in self._outputs:
            if update.state:
                output.states[update.point] = update.state
            if update.trend:
                output.trends.add(update.trend)
        if update.alerts or update.state or update.trend:
            self._wake()

    def remove(self, point: str) -> None:
        """Take down the state of a point that has left the configuration, once its alerts have gone."""
        for output in self._outputs:
            output.states.pop(point, None)
            output.removed.add(point)
        self._wake()

    def status(self, status: Status) -> None:
        """Take the daemon's status. Its problems and the counts of messages are filled in as it is sent."""
        self._status = status
        self._wake()

    def flush(self, seconds: float) -> bool:
        """Wait until all that can be sent has been, and say whether the outbox is then empty."""
        began = time.monotonic()
        self._wake()
        while time.monotonic() < began + seconds:
            if all(sender.idle_at >= began for sender in self._sender.with_partner()):
                break
            time.sleep(0.01)
        return not self.depth

    def _wake(self) -> None:
        for sender in self._sender.with_partner():
            sender.wake()

    def _present_status(self) -> Status:
        return replace(
            self._status,
            outbox_depth=self.depth,
            dropped_alerts=self._outbox.dropped,
            dropped_metrics=max(output.trends.dropped for output in self._outputs),
            problems=self.problems,
        )
