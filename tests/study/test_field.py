import numpy as np
import pytest

from benchmarks.field import CALIBRATED, COLUMNS, load_rig, measure, split_consecutive

TARGETS = {"cwru-10": (99.9, 98.4, 98, 92, 99.5), "cwru-1": (98.9, 95, 90), "hit-sm-10": (99.5, 90, 98)}
SLACK = 0.3  # the targets are for five trials a condition; this is one, and processors round differently
MAX_CALIBRATION_ERROR = 3


@pytest.mark.parametrize("row", TARGETS)
def test_the_default_recipe_holds_its_row_of_the_field_table(data, row):
    accuracy, calibration = measure(data, row, "field", trials=1)
    for column, target in zip(COLUMNS, TARGETS[row], strict=False):
        assert accuracy[column] >= target - SLACK, column
    assert max(calibration[column] for column in CALIBRATED) < MAX_CALIBRATION_ERROR


def test_training_takes_consecutive_windows_that_the_test_lacks(data):
    windows = load_rig(data, "cwru").by_condition()["A"]
    training, test = split_consecutive(windows, 10, np.random.default_rng(0))
    row_of = {window.tobytes(): row for row, window in enumerate(windows.X)}
    trained, tested = ([row_of[window.tobytes()] for window in part.X] for part in (training, test))
    assert sorted(trained + tested) == list(range(50 + 9 * 100))
    assert (np.diff(np.reshape(trained, (10, 10))) == 1).all()
