"""The daemon's one way out. No method but `flush` and `close` waits for the network."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from msgspec.structs import asdict, replace

from edge_gslsf.publish import credentials
from edge_gslsf.publish.link import Handler
from edge_gslsf.publish.messages import Alert, Health, Metrics, State, Status
from edge_gslsf.publish.outbox import Outbox
from edge_gslsf.publish.output import Node, Output
from edge_gslsf.publish.problems import Problems
from edge_gslsf.publish.settings import Mqtt
from edge_gslsf.publish.topics import JsonOutput

PARTING_SECONDS = 1.0


def output_kinds(settings: Mqtt) -> list[type[Output]]:
    kinds: list[type[Output]] = [JsonOutput] if settings.json else []
    if settings.sparkplug:
        from edge_gslsf.publish.sparkplug.session import SparkplugOutput  # loads protobuf

        kinds.append(SparkplugOutput)
    return kinds


class Publisher:
    """Opens the outbox when made, connects on entering, and says goodbye on leaving."""

    def __init__(self, node: str, points: Sequence[str], settings: Mqtt, state_dir: Path) -> None:
        credentials.password(settings)  # a wrong path is an error now, not a retry for ever
        credentials.tls_context(settings)
        kinds = output_kinds(settings)
        self._problems = Problems()
        self._outbox = Outbox(state_dir / "outbox.sqlite", [kind.name for kind in kinds], self._problems)
        self._status = Status()
        self._dropped_metrics = 0
        seen = Node(node, points, settings, self._outbox, self._problems, self._present_status)
        self._outputs = [kind(seen) for kind in kinds]

    def __enter__(self) -> Self:
        for output in self._outputs:
            output.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Leave within about a second. Alerts that were not delivered wait in the outbox."""
        deadline = time.monotonic() + PARTING_SECONDS
        for output in self._outputs:
            output.stopping.set()
        for output in self._outputs:
            output.thread.join(max(0, deadline - time.monotonic()))
        self._outbox.close()

    @property
    def alarm_state(self) -> bytes | None:
        """What was last given to `alert`, in this run or an earlier one."""
        return self._outbox.alarm_state

    @property
    def depth(self) -> int:
        return len(self._outbox)

    @property
    def alive(self) -> bool:
        return all(output.thread.is_alive() for output in self._outputs)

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

    def alert(self, alerts: Sequence[Alert], alarm_state: bytes) -> None:
        """Commit the alerts with the alarm state that they lead to, then have them delivered."""
        self._outbox.add(alerts, alarm_state)

    def state(self, state: State) -> None:
        """Replace the point's state. Of those that wait for the broker, only the latest is sent."""
        for output in self._outputs:
            output.states[state.point] = state

    def metrics(self, metrics: Metrics) -> None:
        self._dropped_metrics += any(len(output.trends) == output.trends.maxlen for output in self._outputs)
        for output in self._outputs:
            output.trends.append(metrics)

    def status(self, health: Health) -> None:
        self._status = Status(**asdict(health))

    def flush(self, seconds: float) -> bool:
        """Wait until all that can be sent has been, and say whether the outbox is then empty."""
        began = time.monotonic()
        while any(output.idle_at < began for output in self._outputs) and time.monotonic() < began + seconds:
            time.sleep(0.01)
        return not self.depth

    def _present_status(self) -> Status:
        return replace(
            self._status,
            outbox_depth=self.depth,
            dropped_alerts=self._outbox.dropped,
            dropped_metrics=self._dropped_metrics,
            problems=self._status.problems + self.problems,
        )
