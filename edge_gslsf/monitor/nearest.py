"""Which of a machine's points is nearest to a fault that several of them hear. Loads no NumPy."""

from collections.abc import Mapping

from edge_gslsf.machine.bearings import as_site
from edge_gslsf.monitor.verdict import Finding, Verdict
from edge_gslsf.signal.units import conversion, quantity

SAME_RATE = 0.03  # impacts that repeat this nearly as often are the same impacts


def nearest(verdicts: Mapping[str, Verdict]) -> dict[str, str]:
    """For each point of one asset that shares its fault with another, the point that is nearest to it.

    Vibration fades on its way through a machine, so the nearest point hears the fault most strongly.
    """
    faulty = {name: verdict for name, verdict in sorted(verdicts.items()) if verdict.state == "fault"}
    answer = {}
    for name, verdict in faulty.items():
        hearers = {other: heard for other, heard in faulty.items() if _is_same_fault(verdict, heard)}
        if len(hearers) > 1:
            answer[name] = _strongest(hearers)
    return answer


def _is_same_fault(one: Verdict, other: Verdict) -> bool:
    """Far from its source a fault may only raise the level, which therefore fits any fault."""
    first, second = _named(one), _named(other)
    if not first or not second:
        return True
    rates = [(each.order or 0) * (heard.metrics.rpm or 0) for each, heard in ((first, one), (second, other))]
    if all(rates):
        return abs(rates[0] / rates[1] - 1) <= SAME_RATE
    return first.kind == second.kind or not (as_site(first.kind) and as_site(second.kind))


def _named(verdict: Verdict) -> Finding | None:
    return next((finding for finding in verdict.findings if finding.kind != "level"), None)


def _strongest(hearers: Mapping[str, Verdict]) -> str:
    """By amplitude where all are calibrated alike. Otherwise by health, which no sensor's gain changes."""
    naming = {name: verdict for name, verdict in hearers.items() if _named(verdict)} or hearers
    amplitudes = {name: _in_g(verdict) for name, verdict in naming.items()}
    if all(amplitudes.values()):
        return max(amplitudes, key=amplitudes.__getitem__)
    return min(naming, key=lambda name: (naming[name].health or 0, -_strength(naming[name])))


def _in_g(verdict: Verdict) -> float:
    """The amplitude of the named fault; 0 if it has none, or no calibration."""
    finding, unit = _named(verdict), verdict.metrics.unit
    if not finding or not finding.amplitude or quantity(unit) != "acceleration":
        return 0.0
    return finding.amplitude * conversion(unit, "g")


def _strength(verdict: Verdict) -> float:
    return verdict.findings[0].strength if verdict.findings else 0.0
