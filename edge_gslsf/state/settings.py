"""The configuration's tables for what is kept on disk."""

from typing import Annotated

from msgspec import Meta, Struct


class WaveformSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    before: Annotated[float, Meta(ge=1, le=300)] = 5.0
    after: Annotated[float, Meta(ge=0, le=300)] = 5.0
    quota_mb: Annotated[float, Meta(ge=0, le=1e7)] = 500.0


class HistorySettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    quota_mb: Annotated[float, Meta(ge=40, le=1e7)] = 480.0
    waveforms_per_day: Annotated[float, Meta(ge=0, le=1440)] = 4.0

    @property
    def database_bytes(self) -> float:
        return 0.25 * self.quota_mb * 1e6

    @property
    def waveform_bytes(self) -> float:
        return self.quota_mb * 1e6 - self.database_bytes
