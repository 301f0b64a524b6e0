"""One verdict for a whole recording, from the verdicts on its seconds, in constant memory."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from edge_gslsf.machine.bearings import Site
from edge_gslsf.machine.iso import Machine, zone
from edge_gslsf.monitor.settings import AlarmSettings
from edge_gslsf.monitor.verdict import Metrics, Verdict

# A condition marks a recording if it fills half of it, or lasts unbroken for this share of it or for as
# long as an alarm would wait.
UNBROKEN_SHARE, SHORTEST_RUN, LONGEST_RUN = 0.3, 2.0, AlarmSettings().raise_after
BLIND_SHARE = 0.05


class Summary:
    def __init__(self, verdicts: Iterable[Verdict], machine: Machine) -> None:
        self._machine = machine
        self._tallies: dict[str, _Tally] = {}
        self._longest: dict[str, float] = {}
        runs: dict[str, float] = {}
        for verdict in _without_switching(verdicts):
            kind = "pending" if verdict.pending else verdict.state
            self._tallies.setdefault(kind, _Tally()).add(verdict)
            kinds = (kind, "unusual") if kind in ("fault", "unknown") else (kind,)
            runs = {name: runs.get(name, 0) + verdict.duration for name in kinds}
            self._longest |= {name: max(run, self._longest.get(name, 0)) for name, run in runs.items()}

    @property
    def seconds(self) -> dict[str, float]:
        """How long each state held."""
        return {kind: tally.seconds for kind, tally in self._tallies.items() if kind != "pending"}

    def verdict(self) -> Verdict:
        """Its `time` is that of the last second that agrees with it, and `duration` their total."""
        if not self._tallies:
            return Verdict(state="unknown", reason="Cannot judge: the recording is too short.")
        verdict = self._tallies[self._prevailing()].verdict(self._machine)
        if len(self.seconds) > 1:
            parts = ", ".join(f"{state} for {seconds:.3g} s" for state, seconds in self.seconds.items())
            return replace(verdict, reason=f"{verdict.reason} In all: {parts}.")
        return verdict

    def _prevailing(self) -> str:
        seconds = self.seconds
        total, unusual = sum(seconds.values()), seconds.get("fault", 0) + seconds.get("unknown", 0)
        running = unusual + seconds.get("normal", 0)
        long = min(max(UNBROKEN_SHARE * total, SHORTEST_RUN), LONGEST_RUN)

        def marks(kind: str, held: float) -> bool:
            return held > 0 and (held >= total / 2 or self._longest[kind] >= long)

        if marks("fault", seconds.get("fault", 0)):
            return "fault"
        if "sensor_fault" in seconds and seconds["sensor_fault"] >= min(BLIND_SHARE * total, long):
            return "sensor_fault"
        if seconds.get("stopped", 0) > running and not marks("unusual", unusual):
            return "stopped"
        if marks("unusual", unusual) or unusual > running / 2:
            return "unknown" if "unknown" in seconds else "fault"
        return "normal" if "normal" in seconds else "pending"


def _without_switching(verdicts: Iterable[Verdict]) -> Iterator[Verdict]:
    """Recorders start and stop with silence or a thump. Leave out a first or last second spoilt so."""
    held: list[Verdict] = []
    for count, verdict in enumerate(verdicts, 1):
        held.append(verdict)
        if count >= 3:
            if count == 3 and _spoilt(held[0]):
                del held[0]
            yield from held[:-1]
            del held[:-1]
    yield from [] if len(held) == 1 and count >= 3 and _spoilt(held[0]) else held


def _spoilt(verdict: Verdict) -> bool:
    return verdict.state == "sensor_fault" and verdict.metrics.rms is not None


class _Tally:
    """The verdicts of one state."""

    def __init__(self) -> None:
        self.seconds = self._peak = 0.0
        self._labels: Counter[str | None] = Counter()
        self._sites: Counter[Site | None] = Counter()
        self._latest: dict[tuple[str | None, Site | None], Verdict] = {}
        self._sums: dict[tuple[str, str], tuple[float, float]] = {}

    def add(self, verdict: Verdict) -> None:
        metrics = verdict.metrics
        self.seconds += verdict.duration
        self._peak = max(self._peak, metrics.peak or 0)
        self._labels[verdict.label] += 1
        # The envelope needs some turns of the shaft before it can name a site.
        if verdict.fault or self._sites:
            self._sites[verdict.fault] += 1
        self._latest[verdict.label, verdict.fault] = verdict
        values = {("class", label): share for label, share in verdict.probabilities.items()}
        for name, power in ("rms", 2), ("velocity_rms", 2), ("kurtosis", 1), ("novelty", 1):
            if (value := getattr(metrics, name)) is not None:
                values["metric", name] = value**power
        for key, value in values.items():
            total, weight = self._sums.get(key, (0, 0))
            self._sums[key] = total + value * verdict.duration, weight + verdict.duration

    def verdict(self, machine: Machine) -> Verdict:
        label, site = max(self._latest, key=lambda key: (self._labels[key[0]], self._sites[key[1]]))
        typical = self._latest[label, site]
        means = {key: total / weight for key, (total, weight) in self._sums.items()}
        probabilities = {name: mean for (kind, name), mean in means.items() if kind == "class"}
        rms, velocity = (
            means[key] ** 0.5 if key in means else None
            for key in (("metric", "rms"), ("metric", "velocity_rms"))
        )
        metrics = Metrics(
            rms=rms,
            peak=None if rms is None else self._peak,
            crest_factor=self._peak / rms if rms else None,
            kurtosis=means.get(("metric", "kurtosis")),
            novelty=means.get(("metric", "novelty")),
            velocity_rms=velocity,
            iso_zone=zone(velocity, machine),
            rpm=typical.metrics.rpm,
            unit=typical.metrics.unit,
        )
        return replace(
            typical,
            confidence=None if label is None else probabilities[label],
            metrics=metrics,
            probabilities=probabilities,
            duration=self.seconds,
        )
