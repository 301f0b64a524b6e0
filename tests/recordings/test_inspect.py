import json
from pathlib import Path

import edge_gslsf as eg
from edge_gslsf.machine.simulator import simulate

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"


def test_a_model_shows_its_baseline(cli, tmp_path):
    eg.train(healthy=[simulate(12, 12_000)], sample_rate=12_000).save(tmp_path / "a.npz")
    (condition,) = json.loads(cli("inspect", tmp_path / "a.npz", "--json").out)["baseline"]
    assert condition == {"seconds": 12, "rpm": None}
    assert "12 s at an unknown speed" in cli("inspect", tmp_path / "a.npz").out


def test_a_released_model_has_no_baseline_and_is_no_recording(cli):
    model = RELEASED / "models" / "format-1-field.npz"
    assert json.loads(cli("inspect", model, "--json").out)["baseline"] == []
    assert "a model, not a recording" in cli("diagnose", model).err
