"""Sharing work between threads. Kernels release the GIL, so plain threads run them side by side."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import pairwise
from typing import Any, TypeVar

from numba import config

Part = TypeVar("Part")

# Multiply-adds below which a share is not worth waking a thread for: about a third of a millisecond.
MIN_SHARE = 32_000_000
MAX_SHARES = 32


@cache
def _pool(_process: int, helpers: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(helpers, "kernel")


def side_by_side(*jobs: Callable[[], Part]) -> list[Part]:
    """Each job's result, from up to `NUMBA_NUM_THREADS` threads. Give the longest job first.

    The calling thread takes the first job, and each thread the next as it comes free. Jobs may share work of
    their own: a caller never waits for a helper that has not begun.
    """
    threads = min(config.NUMBA_NUM_THREADS, MAX_SHARES)
    if threads == 1 or len(jobs) == 1:
        return [job() for job in jobs]
    waiting, done = iter(list(enumerate(jobs))[1:]), {}

    def work_off() -> None:
        for index, job in waiting:
            done[index] = job()

    helpers = [_pool(os.getpid(), threads - 1).submit(work_off) for _ in range(1, min(threads, len(jobs)))]
    done[0] = jobs[0]()
    work_off()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [done[index] for index in range(len(jobs))]


def share(work: Callable[[slice], Part], rows: int, cost_per_row: int) -> list[Part]:
    """Call `work` on consecutive slices of `range(rows)`, side by side.

    The slices depend on the job alone, so results do not depend on the number of threads.
    """
    count = 1
    while 2 * count <= min(MAX_SHARES, rows, rows * cost_per_row // MIN_SHARE):
        count *= 2
    if count == 1:
        return [work(slice(0, rows))]
    ends = pairwise(rows * i // count for i in range(count + 1))
    return side_by_side(*(partial(work, slice(*pair)) for pair in ends))


def shared_sums(work: Callable[[slice], tuple[Any, ...]], rows: int, cost_per_row: int) -> list[Any]:
    """`share`, with each member of the results summed over the slices."""
    return [sum(parts[1:], parts[0]) for parts in zip(*share(work, rows, cost_per_row), strict=True)]
