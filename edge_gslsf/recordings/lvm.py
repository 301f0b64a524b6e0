"""What LabVIEW's measurement files add to delimited text: a new header before each segment."""

from collections.abc import Sequence

from edge_gslsf.recordings.failures import gap
from edge_gslsf.recordings.layout import TEXT, TextLayout, kind_of, to_number, to_seconds

_STAMP_JITTER = 0.02  # seconds by which the computer's clock may miss a segment's start


def is_lvm(layout: TextLayout) -> bool:
    return any(line.startswith("***End_of_Header***") for line in layout.preamble)


class Segments:
    """Follows the rows of a file, and refuses a segment that does not begin where the last one ended."""

    def __init__(self, layout: TextLayout) -> None:
        self._header = {row[0]: row[1] for line in layout.preamble if len(row := layout.split(line)) > 1}
        self._previous = dict(self._header)
        self._rows = self._rows_before = 0

    def takes(self, cells: Sequence[str]) -> bool:
        """Whether this row belongs to a header."""
        if kind_of(cells[0]) != TEXT:
            self._rows += 1
            return False
        if len(cells) > 1:
            self._header[cells[0]] = cells[1]
        if cells[0] == "X_Value":
            self._check_start()
        return True

    def _check_start(self) -> None:
        old, new = self._previous, self._header
        length = (self._rows - self._rows_before) * to_number(old["Delta_X"])
        # Writers move either the offset or the time of day from one segment to the next.
        by_offset = to_number(new["X0"]) - to_number(old["X0"])
        by_clock = (to_seconds(new["Time"]) - to_seconds(old["Time"])) % 86_400
        if abs(by_offset / length - 1) > 0.02 and abs(by_clock - length) > 0.02 * length + _STAMP_JITTER:
            raise gap("its segments", self._rows)
        self._previous, self._rows_before = dict(new), self._rows
