"""The one place where the checks are weighed against each other."""

from edge_gslsf.machine.bearings import as_site
from edge_gslsf.model.baseline import CLOSE, NEW_DROP, NEW_KURTOSIS, NEW_RISE, Comparison
from edge_gslsf.model.classification import Classification
from edge_gslsf.model.levels import amplitude
from edge_gslsf.monitor import faults
from edge_gslsf.monitor.faults import Fault, Observation
from edge_gslsf.monitor.grade import (
    CHECK_IMPACTS,
    CHECK_MACHINE,
    CHECK_SETTINGS,
    advice_on,
    grade_of,
    health_of,
)
from edge_gslsf.monitor.settings import MonitorSettings
from edge_gslsf.monitor.verdict import Basis, Check, Finding, Verdict


def decide(seen: Observation, settings: MonitorSettings, *, passing: bool = False) -> Verdict:
    """Judge a frame of a running machine. The first rule that applies decides.

    1. Any check finds a fault: `fault`.
    2. The envelope holds something suspicious, or the signal is unlike what the model has learnt: `unknown`.
    3. The model knows the signal as healthy or, without a model, the envelope is clean: `normal`.
    4. With nothing to judge by: `unknown`.

    A machine that is `passing` from one speed to another crosses resonances, so its level proves nothing.
    """
    named = [fault for fault in (faults.class_fault(seen), faults.bearing_fault(seen)) if fault]
    by_level = faults.level_faults(seen, settings)
    if named or (by_level and not passing):
        return _fault(seen, named + by_level)
    if by_level:
        return _unknown(f"While the machine changes speed, {by_level[0].text}.", by_level[0].checks)
    if suspicion := seen.evidence.suspicion:
        return _unknown(f"The signal is not normal: {suspicion}.", ("envelope",), CHECK_IMPACTS)
    if novel := _unlike_the_model(seen):
        return novel
    if seen.compared or seen.classified or seen.evidence.doubt is None:
        return _normal(seen, settings)
    reason = f"Cannot judge: {seen.evidence.doubt}."
    advice = seen.evidence.cure or CHECK_SETTINGS
    return Verdict(state="unknown", reason=reason, advice=advice, pending=seen.evidence.pending)


def is_named(verdict: Verdict) -> bool:
    """Whether it is a fault that is known by its shape, and so at any level."""
    strong = any(each.strength >= 1 and each.kind not in ("level", "unbalance") for each in verdict.findings)
    return verdict.state == "fault" and (strong or "classifier" in verdict.basis.found_by)


def novelty_of(seen: Observation) -> float | None:
    """Above 1, the model does not know the signal."""
    compared, classified = seen.compared, seen.classified
    if not compared or not classified:
        either = compared or classified
        return either.novelty if either else None
    if classified.healthy:  # running in changes the shape of the spectrum, and the baseline forgives that
        return compared.novelty
    # The classifier must choose a class, even for a sound machine that only the baseline has heard.
    return compared.novelty if classified.novelty > 1 and _is_baseline(compared) else classified.novelty


def _is_baseline(compared: Comparison) -> bool:
    return max(compared.mismatch, compared.rise + compared.allowance) < CLOSE and compared.sharper <= 0


def _fault(seen: Observation, found: list[Fault]) -> Verdict:
    findings = _one_of_each([finding for fault in found for finding in fault.findings])
    sites = {site for finding in findings if (site := as_site(finding.kind))}
    known = seen.known if seen.known and not seen.known.healthy else None
    checks = tuple(dict.fromkeys(check for fault in found for check in fault.checks))
    texts, doubt = [fault.text for fault in found], ""
    if known and sites and faults.site_of_label(known.label) not in (None, *sites):
        # The lines follow from the bearing's geometry, while a class is only a likeness.
        doubt = f"; the classifier takes it for '{known.label}', so the site is in some doubt"
        texts, known = texts[1:], None
    reason = ", and ".join(texts) + doubt
    health = health_of(max(seen.damage, *(fault.damage for fault in found)), faulty=True)
    return Verdict(
        state="fault",
        reason=f"{reason[0].upper()}{reason[1:]}.",
        grade=grade_of(health),
        health=health,
        advice=advice_on(grade_of(health), findings),
        label=known.label if known else None,
        confidence=known.probabilities[known.label] if known else None,
        fault=sites.pop() if len(sites) == 1 else None,
        findings=findings,
        basis=Basis(found_by=checks),
    )


def _one_of_each(findings: list[Finding]) -> tuple[Finding, ...]:
    """Several checks can find the level too high. The strongest speaks for them."""
    levels = sorted((each for each in findings if each.kind == "level"), key=lambda each: -each.strength)
    return (*(each for each in findings if each.kind != "level"), *levels[:1])


def _normal(seen: Observation, settings: MonitorSettings) -> Verdict:
    classified, confidence = seen.classified, None
    if classified and classified.healthy and len(classified.probabilities) > 1:
        label: str | None = classified.label
        reason = f"The vibration matches the class '{label}'."
        confidence = classified.probabilities[classified.label]
    elif classified or (seen.compared and not seen.compared.unlearnt):
        label, reason = seen.healthy_label, "The vibration is no worse than the healthy baseline."
    elif seen.evidence.doubt:
        label, reason = None, "The vibration is no worse than the baseline's at another speed."
    else:
        label, reason = None, "The envelope shows no impacts of a damaged bearing."
    return Verdict(
        state="normal",
        reason=reason,
        grade="good",
        health=health_of(seen.damage, faulty=False),
        label=label,
        confidence=confidence,
        basis=Basis(sound_by=faults.sound_by(seen, settings)),
    )


def _unlike_the_model(seen: Observation) -> Verdict | None:
    compared, classified = seen.compared, seen.classified
    examined = seen.evidence.doubt is None
    if seen.provisional and examined and not classified:  # it may be a load that is yet to be learnt
        return None
    if (novelty_of(seen) or 0) > 1:
        if compared and (not classified or classified.healthy):
            return _unknown(_difference(compared), ("baseline",))
        assert classified
        return _unknown(_strangeness(classified), ("baseline" if classified.healthy else "classifier",))
    if compared and compared.rise + compared.allowance > NEW_RISE and not examined and not seen.known:
        return _unknown(f"The baseline holds no speed as high as {seen.metrics.rpm:.0f} rpm.", ("baseline",))
    return None


def _unknown(reason: str, checks: tuple[Check, ...], advice: str = CHECK_MACHINE) -> Verdict:
    return Verdict(state="unknown", reason=reason, advice=advice, basis=Basis(found_by=checks))


def _difference(compared: Comparison) -> str:
    if compared.novelty == compared.drop / NEW_DROP:
        return f"The vibration is unlike the baseline: a band has dropped by {compared.drop:.0f} dB."
    if compared.novelty == compared.sharper / NEW_KURTOSIS:
        return f"The kurtosis is {amplitude(2 * compared.sharper):.1f} times the highest of the baseline."
    part = ("low", "middle", "high")[compared.band // 2]
    return f"The vibration is unlike the baseline: its {part} frequencies are {compared.rise:.0f} dB up."


def _strangeness(classified: Classification) -> str:
    if classified.novelty == classified.change:
        return f"The vibration is unlike the model's training (novelty {classified.novelty:.2f}, limit 1)."
    times, measure = max((classified.louder or 0, "level"), (classified.sharper or 0, "kurtosis"))
    return f"The {measure} is {times:.1f} times the highest that the model has learnt as healthy."
