"""The screens that show a gateway now: the plant, a point's condition, and its latest second."""

import time
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from edge_gslsf.errors import InputError
from edge_gslsf.monitor.spectra import spectra_of
from edge_gslsf.reports import phrases
from edge_gslsf.reports.curves import pack_spectra
from edge_gslsf.state.messages import Alert, now
from edge_gslsf.state.plant import Plant, PointNow
from edge_gslsf.web.gateway import Gateway
from edge_gslsf.web.log import log_of
from edge_gslsf.web.requests import as_json
from edge_gslsf.web.summary import Notice, Summary, milliseconds, sentence, summarise, worst_first

RECENT_STEP, RECENT_STEPS, RECENT_KEPT_SECONDS = timedelta(hours=12), 60, 30.0
NO_DAEMON = "The daemon is not running, so nothing is being monitored. Start it with edge-gslsf run."


class PlantScreens:
    """Its methods run on any of the server's threads. Two may work out the same recent health, harmlessly."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway, self._view = gateway, gateway.view
        self._recent: dict[str, tuple[float, list[int | None]]] = {}  # with the time until which it is kept

    def routes(self) -> list[Route]:
        return [Route(f"/api/{screen.__name__}", screen) for screen in (self.plant, self.point, self.live)]

    def plant(self, _: Request) -> Response:
        plant = self._view.plant()
        # A running daemon knows best. A point that it lacks is still listed, as one without a verdict.
        names = {*self._gateway.configured, *(plant.points if plant.daemon_running else ())}
        points = (
            replace(self._summary(plant, name), recent=self._recent_health(plant, name)) for name in names
        )
        screen = {"title": self._gateway.node, "fleet": False, "notices": _notices(plant)}
        return as_json(screen | {"points": worst_first(points)})

    def point(self, request: Request) -> Response:
        name, plant = self._gateway.point(request), self._view.plant()
        point, clips = plant.points.get(name, PointNow()), self._gateway.clips(name)
        outline = self._view.trends(name, most=RECENT_STEPS, fields=())
        outlook = None if point.stale else self._view.outlook(name)  # it counts from the last verdict
        more = {
            "notices": _notices(plant),
            "outlook": outlook and outlook.sentence,
            "offers": point.conditions,
            "can_undo": point.can_undo,
            "has_labels": any(map(self._gateway.label_of, clips)),
            "newest_clip": clips[-1].id if clips else None,
            "log": log_of(self._gateway, name, clips),
            "now": milliseconds(now()),
            "first": milliseconds(outline[0]["time"]) if outline else None,
            "end": milliseconds(_end_of_history(point)),
        }
        return as_json(self._condition(plant, name) | more)

    def live(self, request: Request) -> Response:
        name, plant = self._gateway.point(request), self._view.plant()
        screen: dict[str, Any] = {
            "point": self._condition(plant, name),
            "notices": _notices(plant),
            "range": None,
        }
        try:
            second = self._gateway.control.live(name)
        except InputError:  # the point's condition says why there is no signal
            return as_json(screen)
        samples, full_scale = np.frombuffer(second.samples, np.float32), second.format.full_scale
        if not len(samples) or plant.points.get(name, PointNow()).stale:
            return as_json(screen)
        screen["point"]["values"] = phrases.measurements(second.trend)
        screen["range"] = full_scale and float(np.abs(samples).max()) / full_scale
        return as_json(screen | {"spectra": pack_spectra(spectra_of(samples, second.format))})

    def _summary(self, plant: Plant, name: str) -> Summary:
        blank = self._gateway.configured.get(name) or Summary(node=self._gateway.node, name=name)
        if (point := plant.points.get(name)) is None:
            return blank
        if plant.daemon_running:
            blank = replace(blank, asset=point.asset, description=point.description)
        return summarise(blank, point.state, stale=point.stale, raised=self._quiet_alarm(name, point))

    def _quiet_alarm(self, name: str, point: PointNow) -> Alert | None:
        """The alert of an alarm that stands while the verdict shows no fault, as when the machine stops."""
        if not (point.state and point.state.alarm and point.state.state != "fault"):
            return None
        alerts = reversed(self._view.alerts(name))
        return next((alert for alert in alerts if (alert.event, alert.state) == ("raised", "fault")), None)

    def _condition(self, plant: Plant, name: str) -> dict[str, Any]:
        point = plant.points.get(name, PointNow())
        condition: dict[str, Any] = asdict(self._summary(plant, name)) | {"values": []}
        if (state := point.state) is None:
            return condition
        if point.stale:
            return condition | {"since": milliseconds(state.time)}
        return condition | {
            "reason": state.reason,
            "since": state.since and milliseconds(state.since),
            "rpm_source": phrases.SPEED_SOURCES.get(state.rpm_source or ""),
            "learning": point.learning,
            "values": phrases.measurements(point.trend) if point.trend else [],
        }

    def _recent_health(self, plant: Plant, name: str) -> list[int | None]:
        kept_until, healths = self._recent.get(name, (0.0, []))
        if time.monotonic() < kept_until:
            return healths
        end = _end_of_history(plant.points.get(name, PointNow()))
        start, healths = end - RECENT_STEPS * RECENT_STEP, [None] * RECENT_STEPS
        for row in self._view.trends(name, start, end, most=2 * RECENT_STEPS, fields=()):
            step = min((row["time"] - start) // RECENT_STEP, RECENT_STEPS - 1)
            known = (health for health in (healths[step], row["health"]) if health is not None)
            healths[step] = min(known, default=None)
        self._recent[name] = time.monotonic() + RECENT_KEPT_SECONDS, healths
        return healths


def _end_of_history(point: PointNow) -> datetime:
    """Now, unless the point's last word is far from now, as in a replay of old snapshots."""
    last = point.state.time if point.state else now()
    return now() if abs(now() - last) < timedelta(days=1) else last + timedelta(minutes=1)


def _notices(plant: Plant) -> list[Notice]:
    if not plant.daemon_running:
        return [Notice("bad", NO_DAEMON)]
    return [Notice("warn", sentence(problem)) for problem in plant.problems]
