import threading

import pytest
from numba import config

from edge_gslsf_kernels.threads import MIN_SHARE, share, side_by_side


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_jobs_may_share_work_of_their_own(threads, monkeypatch):
    monkeypatch.setattr(config, "NUMBA_NUM_THREADS", threads)

    def job():
        return sum(share(lambda rows: sum(range(100)[rows]), 100, MIN_SHARE))

    assert side_by_side(*[job] * 7) == [4950] * 7


def test_two_jobs_run_at_once_and_a_helpers_error_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(config, "NUMBA_NUM_THREADS", 2)
    both = threading.Barrier(2, timeout=60)
    with pytest.raises(ZeroDivisionError):
        side_by_side(both.wait, lambda: both.wait() / 0)
