"""A point in a few words, as a row of the plant or the fleet. What is not current never reads as healthy."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from edge_gslsf.reports import phrases
from edge_gslsf.state.messages import Alert, PointState

_RANKS = {condition: rank for rank, condition in enumerate(phrases.CONDITIONS)}


class Notice(Struct, frozen=True):
    tone: Literal["bad", "warn"]
    text: str


class PointSummary(Struct, frozen=True, kw_only=True):
    node: str
    name: str
    asset: str | None = None
    description: str | None = None
    condition: str = "offline"  # one of phrases.CONDITIONS
    last_seen: str | None = None  # the condition before it went offline
    headline: str = "No verdict yet"
    detail: str = ""
    advice: str | None = None
    health: int | None = None
    rpm: float | None = None
    learnt: float | None = None  # the share of its baseline, while it learns
    recent: Sequence[int | None] = ()  # its health at even steps, the oldest first


def summarise(
    blank: PointSummary, state: PointState | None, *, stale: bool, raised: Alert | None = None
) -> PointSummary:
    """Fill in `blank`. `raised` is the alert of a standing alarm that the present verdict does not show."""
    if state is None:
        return blank
    condition, headline, details = _what(state, raised)
    if stale:
        last = f"Last seen: {phrases.CONDITIONS[condition].lower()}"
        return replace(
            blank, last_seen=condition, headline=last, detail=sentence(headline) if state.alarm else ""
        )
    if nearest := (raised or state).nearest:
        is_own = nearest == blank.name
        details.append("This point is nearest to it" if is_own else f"The point {nearest} is nearer to it")
    if state.sensor_alarm and condition != "sensor_fault":
        details.append("A sensor alarm stands")
    return replace(
        blank,
        condition=condition,
        headline=headline,
        detail=" ".join(map(sentence, details)),
        advice=None if condition == "learning" else (raised or state).advice,
        health=state.health if state.state == "fault" or condition in ("good", "learning") else None,
        rpm=state.rpm,
        learnt=state.learning,
    )


def _what(state: PointState, raised: Alert | None) -> tuple[str, str, list[str]]:
    """The condition, the headline and any details. A standing alarm outranks a better or absent verdict."""
    condition = phrases.condition(state.state, state.grade)
    headline = phrases.headline(state.state, state.findings, state.fault or state.label)
    if state.state == "fault":
        return condition, headline, [] if state.alarm else ["Too brief so far for an alarm"]
    if state.alarm:
        present = "This moment shows no fault" if state.state == "normal" else headline
        standing = phrases.condition("fault", state.alarm_grade)
        if raised is None:
            return standing, "An alarm stands", [present]
        what = phrases.headline("fault", raised.findings, raised.fault or raised.label)
        return standing, what, ["The alarm stands", present]
    if state.sensor_alarm and state.state != "sensor_fault":
        return "sensor_fault", "A sensor alarm stands", []
    if state.learning is not None and state.state in ("normal", "unknown") and not state.warning:
        return "learning", "Learning its baseline", []
    if state.warning and state.state in ("normal", "stopped"):
        return "unknown", "A warning stands", []
    if state.state in ("unknown", "sensor_fault"):
        return condition, headline, [state.reason]
    return condition, headline, []


def worst_first(points: Iterable[PointSummary]) -> list[PointSummary]:
    """A point that was failing when it went offline keeps its place."""

    def rank(point: PointSummary) -> tuple[int, int]:
        worst = min(_RANKS[point.condition], _RANKS[point.last_seen or point.condition])
        # Sound points stay in the order of their names, or every refresh would shuffle them.
        return worst, point.health or 0 if worst < _RANKS["fault"] else 0

    return sorted(points, key=lambda point: (rank(point), point.node, point.asset or "", point.name))


def milliseconds(time: datetime) -> int:
    """The page's form of a time."""
    return round(1000 * time.timestamp())


def sentence(message: object) -> str:
    """One of the product's one-line messages, as the page shows it."""
    text = str(message)
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")
