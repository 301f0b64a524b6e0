"""The rows of benchmarks/plant_knowledge.py, on real recordings."""

import pytest

from benchmarks import plant_knowledge as bench


@pytest.fixture(scope="module")
def records(data):
    return bench.records(data)


@pytest.mark.parametrize("case", bench.CASES)
def test_faults_are_named_with_what_a_plant_knows(records, case):
    counts, (speed, sweep, has_geometry) = bench.count(records, case), bench.CASES[case]
    assert counts["wrong site"] <= 2
    if not has_geometry:
        assert counts["races read `fault`"] >= 48 and counts["sound read `fault`"] <= 1
        return
    assert counts["races named"] >= (52 if sweep or isinstance(speed, tuple) else 55)
    assert counts["faults read `normal`"] <= 18
    assert counts["sound read `fault`"] == 0 and counts["sound read `normal`"] >= 33
