"""Sharing work between threads. Kernels release the GIL, so plain threads run them side by side."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from numba import config

Part = TypeVar("Part")

# Multiply-adds below which a share is not worth waking a thread for: about a third of a millisecond.
MIN_SHARE = 32_000_000
MAX_SHARES = 32

_this_thread = threading.local()


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(MAX_SHARES, "kernel")


def share(work: Callable[[slice], Part], rows: int, cost_per_row: int) -> list[Part]:
    """Call `work` on consecutive slices of `range(rows)`, on up to `NUMBA_NUM_THREADS` threads.

    The slices depend on the job alone, so results do not depend on the number of threads.
    """
    count = 1
    while 2 * count <= min(MAX_SHARES, rows, rows * cost_per_row // MIN_SHARE):
        count *= 2
    slices = [slice(*ends) for ends in pairwise(rows * i // count for i in range(count + 1))]
    # Work that shares work of its own does it alone: it would otherwise wait for its own pool.
    threads = 1 if getattr(_this_thread, "busy", False) else min(count, config.NUMBA_NUM_THREADS)
    if threads == 1:
        return [work(part) for part in slices]
    waiting, done = iter(list(enumerate(slices))), {}

    def run() -> None:
        _this_thread.busy = True
        try:
            for index, part in waiting:
                done[index] = work(part)
        finally:
            _this_thread.busy = False

    others = [_pool(os.getpid()).submit(run) for _ in range(1, threads)]
    run()
    for other in others:
        other.result()
    return [done[index] for index in range(count)]


def shared_sums(work: Callable[[slice], tuple[Any, ...]], rows: int, cost_per_row: int) -> list[Any]:
    """`share`, with each member of the results summed over the slices."""
    return [sum(parts[1:], parts[0]) for parts in zip(*share(work, rows, cost_per_row), strict=True)]
