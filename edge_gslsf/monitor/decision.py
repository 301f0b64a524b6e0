"""The one place where the classifier and the envelope are weighed against each other."""

from msgspec.structs import replace

from edge_gslsf.machine.bearings import as_site
from edge_gslsf.model.classification import Classification
from edge_gslsf.monitor.evidence import Evidence
from edge_gslsf.monitor.verdict import Finding, Verdict

# Levels, over the quietest that the model has learnt.
STOPPED, STOPPED_IF_UNFAMILIAR = 1 / 20, 1 / 8
# How many times stronger envelope lines must be to overrule a healthy class, or to outweigh another site.
OVERRULE = 2


def decide(classified: Classification | None, evidence: Evidence, hum: int | None) -> Verdict:
    """Judge a frame from a sensor that shows a signal. The first rule that applies decides.

    1. Mains hum alone, in which neither knows anything: `sensor_fault`.
    2. A level far below all that the model has learnt: `stopped`.
    3. A fault class that the model knows, or envelope lines of the bearing: `fault`.
    4. A signal unlike the model's training: `unknown`.
    5. The model's healthy class or, without a model, a clean envelope: `normal`.
    6. With nothing to judge by: `unknown`.
    """
    known = classified if classified and classified.novelty <= 1 else None
    needed = OVERRULE if known and known.healthy else 1
    lines = [finding for finding in evidence.findings if finding.strength >= needed]

    if hum and not known and not lines:
        return Verdict(state="sensor_fault", reason=f"The signal is {hum} Hz mains hum and little else.")
    if classified and classified.fall < (STOPPED if known or lines else STOPPED_IF_UNFAMILIAR):
        reason = f"The level is {100 * classified.fall:.2g}% of the lowest that the model has learnt."
        return Verdict(state="stopped", reason=reason)
    if lines:
        lines = [finding for finding in lines if finding.strength * OVERRULE > lines[0].strength]
        site, seen = as_site(lines[0].kind) if len(lines) == 1 else None, _describe(lines)
        if known and not known.healthy:
            return replace(
                _labelled(known, f", and the envelope shows {seen}"), fault=site, findings=tuple(lines)
            )
        also = ", and the vibration is unlike the model's training" if classified and not known else ""
        return Verdict(
            state="fault", reason=f"The envelope shows {seen}{also}.", fault=site, findings=tuple(lines)
        )
    if known:
        return _labelled(known)
    if classified:
        return Verdict(state="unknown", reason=_strangeness(classified))
    if evidence.doubt is None:
        return Verdict(state="normal", reason="The envelope shows none of the bearing's fault frequencies.")
    return Verdict(state="unknown", reason=f"Cannot judge: {evidence.doubt}.", pending=evidence.pending)


def _labelled(classified: Classification, more: str = "") -> Verdict:
    match = f"class '{classified.label}'"
    if classified.healthy and len(classified.probabilities) == 1:
        match = "healthy baseline"
    return Verdict(
        state="normal" if classified.healthy else "fault",
        reason=f"The vibration matches the {match}{more}.",
        label=classified.label,
        confidence=classified.probabilities[classified.label],
    )


def _strangeness(classified: Classification) -> str:
    if classified.novelty == classified.change:
        return f"The vibration is unlike the model's training (novelty {classified.novelty:.2f}, limit 1)."
    times, measure = max((classified.louder or 0, "level"), (classified.sharper or 0, "kurtosis"))
    return f"The {measure} is {times:.1f} times the highest that the model has learnt as healthy."


def _describe(lines: list[Finding]) -> str:
    return " and ".join(
        f"{line.kind.replace('_', '-')} impacts at {line.order:.2f} times the shaft speed" for line in lines
    )
