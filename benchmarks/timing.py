"""What the speed benchmarks share: input that nothing was tuned on, and a fair clock."""

import time

import numpy as np

from edge_gslsf.simulator import simulate

FAULTS = None, "inner_race", "outer_race", "rolling_element", "cage"


def bearings(count, length, seed=0):
    """`count` simulated windows of 0.1 s in ten classes, and their labels."""
    each = -(-count // 10)
    signals = [
        simulate(each / 10 + 0.01, 10 * length, FAULTS[k % 5], rpm=(1797, 1200)[k // 5], seed=seed + k)
        for k in range(10)
    ]
    X = np.concatenate([signal[: each * length].reshape(each, length) for signal in signals])
    return X[:count], np.repeat(np.arange(10), each)[:count]


def best_times(*sides, seconds=0.5):
    """The least time of one call of each side. They take turns, so that a busy spell falls on all alike."""
    repeats = [max(int(0.005 / min(one_time(side), one_time(side))), 1) for side in sides]
    rounds, deadline = [], time.perf_counter() + seconds
    while len(rounds) < 3 or time.perf_counter() < deadline:
        rounds.append([one_time(side, count) for side, count in zip(sides, repeats, strict=True)])
    return np.min(rounds, axis=0)


def one_time(call, count=1):
    start = time.perf_counter()
    for _ in range(count):
        call()
    return (time.perf_counter() - start) / count
