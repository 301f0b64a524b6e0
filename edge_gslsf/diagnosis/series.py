"""What a series of dated recordings says about the time that is left."""

from collections.abc import Sequence

from edge_gslsf.diagnosis.batch import Outcome
from edge_gslsf.monitor.forecast import Outlook, forecast


def outlook_of(outcomes: Sequence[Outcome]) -> Outlook | None:
    """None unless each graded recording has a time of its own in its name, and health declines steadily."""
    graded = [(each.entry.time, each.verdict.health) for each in outcomes if each.verdict]
    graded = [(time, health) for time, health in graded if health is not None]
    dated = {time.timestamp(): health for time, health in graded if time and health is not None}
    return (
        forecast(*zip(*sorted(dated.items()), strict=True)) if dated and len(dated) == len(graded) else None
    )
