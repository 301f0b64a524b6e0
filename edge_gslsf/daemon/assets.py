"""The points of one asset share their speed settings, so that a user gives them once."""

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from edge_gslsf.errors import InputError

if TYPE_CHECKING:
    from edge_gslsf.daemon.config import Point


def with_shared_speed(name: str, points: dict[str, "Point"], stated: set[str]) -> "Point":
    """The point with what it takes from its asset. `stated` holds the keys of its own table."""
    point = points[name]
    others = {each: other for each, other in points.items() if point.asset and other.asset == point.asset}
    taken: dict[str, Any] = {}
    if not point.has_speed:
        offers = {each: _speed_for(point, other, stated) for each, other in others.items() if other.has_speed}
        taken |= _agreed(name, "speed", offers)
    if not point.run_topic:
        offers = {each: {"run_topic": other.run_topic} for each, other in others.items() if other.run_topic}
        taken |= _agreed(name, "run_topic", offers)
    return replace(point, **{key: value for key, value in taken.items() if key not in stated})


def _speed_for(point: "Point", other: "Point", stated: set[str]) -> dict[str, Any]:
    """A point with its own `rpm_ratio` is on another shaft, whose nominal speed differs by as much."""
    ratio = point.rpm_ratio if "rpm_ratio" in stated else other.rpm_ratio
    scale, rpm = ratio / other.rpm_ratio, other.rpm
    if rpm is not None:
        rpm = (rpm[0] * scale, rpm[1] * scale) if isinstance(rpm, tuple) else rpm * scale
    speed = {
        "rpm": rpm,
        "rpm_ratio": ratio,
        "rpm_topic": other.rpm_topic,
        "rpm_stale_after": other.rpm_stale_after,
    }
    if other.source == point.source:
        speed |= {"tacho_channel": other.tacho_channel, "tacho_pulses": other.tacho_pulses}
    return speed


def _agreed(name: str, what: str, offers: dict[str, dict[str, Any]]) -> dict[str, Any]:
    if not offers:
        return {}
    (first, settings), *rest = offers.items()
    for other, differing in rest:
        if differing != settings:
            raise InputError(
                f"[points.{name}] would take its {what} from its asset, but {first} and {other} "
                "differ in theirs; give it its own"
            )
    return settings
