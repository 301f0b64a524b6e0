"""The configuration's tables for what is kept on disk."""

from typing import Annotated

from msgspec import Meta, Struct


class WaveformSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    before: Annotated[float, Meta(ge=1, le=300)] = 5.0
    after: Annotated[float, Meta(ge=0, le=300)] = 5.0
    quota_mb: Annotated[float, Meta(ge=0, le=1e7)] = 500.0
