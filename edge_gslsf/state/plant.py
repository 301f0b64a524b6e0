"""Every point at one moment, and what users have done to them: what `status` and the page show."""

from datetime import datetime
from typing import Literal, Self

from msgspec import Struct, field
from msgspec.structs import replace

from edge_gslsf.state.messages import PointState, Time, Trend, now


class OfferedCondition(Struct, frozen=True):
    """A way of running that the baseline does not know, and that a user may accept as healthy."""

    id: str
    description: str


class PointNow(Struct, frozen=True, kw_only=True):
    state: PointState | None = None  # None before its first verdict
    trend: Trend | None = None
    stale: bool = True  # no daemon is judging it now, so `state` tells of the past
    asset: str | None = None
    description: str | None = None
    learning: str | None = None  # a sentence on how learning goes, or what it left out
    conditions: tuple[OfferedCondition, ...] = ()
    classes: tuple[str, ...] = ()  # the fault classes of its model
    can_undo: bool = False


class Plant(Struct, frozen=True, kw_only=True):
    node: str = ""
    daemon_running: bool = False
    problems: list[str] = []
    points: dict[str, PointNow] = {}

    def since(self, name: str) -> datetime | None:
        state = self.points[name].state if name in self.points else None
        return state.since if state else None

    def without_verdict_of(self, name: str) -> Self:
        """After a `relearn`, what was last said of the point no longer holds."""
        points = {
            each: replace(point, state=None, learning=None) if each == name else point
            for each, point in self.points.items()
        }
        return replace(self, points=points)


class Action(Struct, frozen=True, kw_only=True):
    time: Time = field(default_factory=now)
    point: str
    kind: Literal["relearn", "undo", "accept", "label", "model", "note", "learnt"]
    text: str
