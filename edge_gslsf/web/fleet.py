"""The fleet screen: every point that the broker knows of."""

import time
from typing import Any

from starlette.routing import Route

from edge_gslsf.publish.fleet import HOURS_REMEMBERED, Fleet, Heard, HeardNode, HeardPoint
from edge_gslsf.web.requests import as_json
from edge_gslsf.web.summary import Notice, PointSummary, sentence, summarise, worst_first

MOST_NAMED = 5


def fleet_routes(fleet: Fleet) -> list[Route]:
    return [Route("/api/plant", lambda _: as_json(_screen(fleet.heard())))]


def _screen(heard: Heard) -> dict[str, Any]:
    # A node's status lists its points, so one that has sent no state yet is shown too.
    listed = [
        (node, name) for node, each in heard.nodes.items() if each.status for name in each.status.models
    ]
    points = [
        _summary(node, name, heard.nodes.get(node, HeardNode()), heard.points.get((node, name)))
        for node, name in {*listed, *heard.points}
    ]
    return {"title": "Fleet", "fleet": True, "notices": _notices(heard), "points": worst_first(points)}


def _summary(node: str, name: str, sender: HeardNode, point: HeardPoint | None) -> PointSummary:
    if point is None:
        return PointSummary(node=node, name=name)
    if (state := point.state) is None:
        return PointSummary(node=node, name=name, headline="Its last message cannot be read")
    hour = int(time.time() // 3600)
    recent = [point.healths.get(hour - ago) for ago in reversed(range(HOURS_REMEMBERED))]
    blank = PointSummary(
        node=node, name=name, asset=state.asset, description=state.description, recent=recent
    )
    is_watched = sender.is_online and sender.status is not None and name in sender.status.models
    return summarise(blank, state, stale=not is_watched)


def _notices(heard: Heard) -> list[Notice]:
    if heard.problem:
        return [Notice("bad", sentence(heard.problem))]
    notices = []
    if offline := sorted(name for name, node in heard.nodes.items() if not node.is_online):
        more = f" and {len(offline) - MOST_NAMED} more" if len(offline) > MOST_NAMED else ""
        notices.append(Notice("bad", f"Offline or silent: {', '.join(offline[:MOST_NAMED])}{more}."))
    problems = [
        f"{name}: {problem}"
        for name, node in sorted(heard.nodes.items())
        if node.is_online and node.status
        for problem in node.status.problems
    ]
    notices += [Notice("warn", problem) for problem in problems[:MOST_NAMED]]
    if len(problems) > MOST_NAMED:
        notices.append(Notice("warn", f"The nodes report {len(problems) - MOST_NAMED} more problems."))
    return notices
