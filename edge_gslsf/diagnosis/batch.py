"""Many recordings, each with what its manifest says of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from edge_gslsf.diagnosis.examination import Diagnosis, Examination
from edge_gslsf.errors import InputError
from edge_gslsf.monitor.settings import MonitorSettings
from edge_gslsf.recordings.entries import Entry

if TYPE_CHECKING:
    from edge_gslsf.model.classifier import Model


@dataclass(frozen=True)
class Outcome:
    """The verdict on a recording, or why it could not be read."""

    entry: Entry
    verdict: Diagnosis | None = None
    error: str | None = None


@dataclass(frozen=True)
class Examiner:
    """A manifest's speed and bearing come before those in `settings`."""

    settings: MonitorSettings
    model: "Model | None" = None
    full_scale_g: float | None = None  # for recordings that state no calibration

    def examination(self, entry: Entry) -> Examination:
        listed = {name: value for name in ("rpm", "bearing") if (value := getattr(entry, name)) is not None}
        return Examination(entry.open(), replace(self.settings, **listed), self.model, self.full_scale_g)

    def diagnose(self, entry: Entry) -> Outcome:
        try:
            return Outcome(entry, self.examination(entry).diagnosis())
        except InputError as error:
            return Outcome(entry, error=str(error))
