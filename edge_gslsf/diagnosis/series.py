"""What a series of dated recordings says about the time that is left."""

from collections.abc import Sequence

from edge_gslsf.diagnosis.batch import Outcome
from edge_gslsf.monitor.forecast import Outlook, forecast


def outlook_of(outcomes: Sequence[Outcome]) -> Outlook | None:
    """None unless each graded recording has a time of its own in its name, and health declines steadily."""
    healths = {}
    for outcome in outcomes:
        if outcome.verdict and outcome.verdict.health is not None:
            time = outcome.entry.time
            if time is None or time.timestamp() in healths:
                return None
            healths[time.timestamp()] = outcome.verdict.health
    return forecast(list(healths), list(healths.values()))
