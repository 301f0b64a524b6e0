"""A model of a healthy machine alone. Its baseline does the judging, so nothing is trained."""

import numpy as np

from edge_gslsf import __version__
from edge_gslsf.model.baseline import Baseline
from edge_gslsf.model.classifier import Model
from edge_gslsf.model.filters import band_passes
from edge_gslsf.model.windows import WINDOW_SECONDS

BANDS = 64
SEGMENTS = 120


def healthy_model(
    sample_rate: float, unit: str | None, baseline: Baseline | None, window: int | None = None
) -> Model:
    """`predict` names every window "normal", and `transform` gives the level of fixed band-passes."""
    window = window or max(round(WINDOW_SECONDS * sample_rate), 2 * BANDS)
    return Model(
        sample_rate=float(sample_rate),
        window=window,
        classes=np.array(["normal"]),
        filters=band_passes(BANDS, BANDS).astype(np.float32),
        offsets=np.linspace(0, window - BANDS, SEGMENTS).astype(np.int64),
        shape_features=False,
        weights=np.zeros((1, 2, BANDS + 1)),
        baseline=baseline,
        unit=unit,
        provenance={"version": __version__},
    )
