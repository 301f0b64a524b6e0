"""The one place where the witnesses are weighed against each other."""

from msgspec.structs import replace

from edge_gslsf.monitor.classifier import Opinion
from edge_gslsf.monitor.evidence import Evidence, Finding
from edge_gslsf.monitor.verdict import Verdict

# Levels, over the quietest that the model has learnt.
STOPPED, STOPPED_IF_UNFAMILIAR = 1 / 20, 1 / 8
# How many times stronger envelope lines must be to overrule a healthy opinion, or to outweigh another site.
OVERRULE = 2


def decide(opinion: Opinion | None, evidence: Evidence, hum: int | None) -> Verdict:
    """Judge a frame from a sensor that shows a signal. The first rule that applies decides.

    1. Mains hum alone, in which neither witness knows anything: `sensor_fault`.
    2. A level far below all that the model has learnt: `stopped`.
    3. A fault class that the model knows, or envelope lines of the bearing: `fault`.
    4. A signal unlike the model's training: `unknown`.
    5. The model's healthy class or, without a model, a clean envelope: `normal`.
    6. With no witness left: `unknown`.
    """
    known = opinion if opinion and opinion.novelty <= 1 else None
    needed = OVERRULE if known and known.healthy else 1
    lines = [finding for finding in evidence.findings if finding.strength >= needed]

    if hum and not known and not lines:
        return Verdict(state="sensor_fault", reason=f"The signal is {hum} Hz mains hum and little else.")
    if opinion and opinion.fall < (STOPPED if known or lines else STOPPED_IF_UNFAMILIAR):
        reason = f"The level is {100 * opinion.fall:.2g}% of the lowest that the model has learnt."
        return Verdict(state="stopped", reason=reason)
    if lines:
        lines = [finding for finding in lines if finding.strength * OVERRULE > lines[0].strength]
        site, seen = lines[0].site if len(lines) == 1 else None, _describe(lines)
        if known and not known.healthy:
            return replace(_labelled(known, f", and the envelope shows {seen}"), fault=site)
        also = ", and the vibration is unlike the model's training" if opinion and not known else ""
        return Verdict(state="fault", reason=f"The envelope shows {seen}{also}.", fault=site)
    if known:
        return _labelled(known)
    if opinion:
        return Verdict(state="unknown", reason=_strangeness(opinion))
    if evidence.doubt is None:
        return Verdict(state="normal", reason="The envelope shows none of the bearing's fault frequencies.")
    return Verdict(state="unknown", reason=f"Cannot judge: {evidence.doubt}.", pending=evidence.pending)


def _labelled(opinion: Opinion, more: str = "") -> Verdict:
    match = f"class '{opinion.label}'"
    if opinion.healthy and len(opinion.probabilities) == 1:
        match = "healthy baseline"
    return Verdict(
        state="normal" if opinion.healthy else "fault",
        reason=f"The vibration matches the {match}{more}.",
        label=opinion.label,
        confidence=opinion.probabilities[opinion.label],
    )


def _strangeness(opinion: Opinion) -> str:
    if opinion.novelty == opinion.change:
        return f"The vibration is unlike the model's training (novelty {opinion.novelty:.2f}, limit 1)."
    times, measure = max((opinion.louder, "level"), (opinion.sharper, "kurtosis"))
    return f"The {measure} is {times:.1f} times the highest that the model has learnt as healthy."


def _describe(lines: list[Finding]) -> str:
    return " and ".join(
        f"{line.site.replace('_', '-')} impacts at {line.order:.2f} times the shaft speed" for line in lines
    )
