"""Noticing frames that a device lost without saying so."""

import math
from dataclasses import replace

from edge_gslsf.sources.events import Block, SourceError

DRIFT = 0.002  # how much slower than the computer's a device's crystal may run; good ones are within 0.0001
PATIENCE = 2.0  # seconds that a late stream is given to catch up
HOPELESS = 15.0  # seconds without a whole block, after which the device has failed


class FrameClock:
    """Counts frames against the time at which they were read.

    A stream's lag is the clock less the signal received. A busy computer raises it for a moment, drift raises
    it slowly, and a loss raises it at once and for good. Late blocks are held until it is clear which it was.
    After a loss they are dropped, since the splice lies somewhere among them.

    Threads: only its source's thread uses it.
    """

    def __init__(self, jitter: float) -> None:
        self._jitter = jitter
        self._received = 0.0
        self._usual_lag = math.inf
        self._late: list[Block] = []
        self._late_since = 0.0
        self._least_lag = math.inf
        self._lost = 0
        self._last_whole = math.inf

    def admit(self, block: Block, read_at: float, overflowed: bool = False) -> list[Block]:
        """The blocks that are now known to be whole, with any loss marked on the first."""
        self._received += block.seconds
        lag = read_at - self._received
        self._usual_lag = min(self._usual_lag + DRIFT * block.seconds, lag)
        if not self._late:
            self._late_since, self._least_lag = read_at, lag
        self._late.append(block)
        self._least_lag = min(self._least_lag, lag)
        self._last_whole = min(self._last_whole, read_at)

        if overflowed:
            self._drop_late()
        elif lag - self._usual_lag <= self._jitter:
            first, *rest = self._late
            lost, self._late, self._lost, self._last_whole = self._lost, [], 0, read_at
            return [replace(first, lost=lost), *rest]
        elif read_at - self._late_since > PATIENCE:
            self._lost += round((self._least_lag - self._usual_lag) * block.sample_rate)
            self._usual_lag = self._least_lag
            self._drop_late()
        if read_at - self._last_whole > HOPELESS:
            raise SourceError("the device keeps losing samples; lower `rate` or the computer's load")
        return []

    def _drop_late(self) -> None:
        self._lost += sum(len(block.samples) for block in self._late)
        self._late = []
