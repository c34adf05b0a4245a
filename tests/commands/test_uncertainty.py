import json

import pytest

from samples import CAMERA_YAML, write
from uav_detect.evaluate import uncertainty
from uav_detect.geometry.outline import any_attitude


def budget(cli, out, *arguments):
    cli("uncertainty", *arguments, "--out", out)
    return json.loads((out / "uncertainty.json").read_text())


def test_table_4_35_is_reproduced_and_its_0_2_cm_is_of_the_mean(cli, tmp_path):
    table = budget(cli, tmp_path, "--thesis")["thesis"]
    for name, means in (("raw", (-43.0, 29.4, 230.9)), ("rectified", (-46.4, 27.5, 200.7))):
        assert [100 * x["mean"] for x in table[name].values()] == pytest.approx(means, abs=0.4)
    depth = table["raw"]["depth"]
    assert (100 * depth["sd"], 100 * depth["z_interval"]) == pytest.approx((3.7, 0.23), rel=0.05)


def test_readings_match_a_worked_example(cli, tmp_path):
    file = write(tmp_path / "readings.csv", "Depth\n2\n4\n4\n4\n5\n5\n7\n9\n")
    found = budget(cli, tmp_path, "--readings", file)["readings"]["Depth"]
    expected = {
        "mean": 5,
        "sd": 2.1381,
        "z_interval": 1.4816,
        "t_interval": 1.7875,
        "skewness": 0.8185,
        "excess_kurtosis": 0.9406,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("estimator", ["shape", "box-average"])
def test_repeated_calibrations_feed_the_monte_carlo(cli, tmp_path, monkeypatch, estimator):
    # The curve takes an estimate at each attitude and range, and a few attitudes show its slope.
    monkeypatch.setattr(uncertainty, "any_attitude", lambda x: any_attitude(x)[:, :, ::15])
    files = [
        write(tmp_path / f"{x}.yaml", CAMERA_YAML.replace("568.", f"{x}.")) for x in (540, 568, 596)
    ]
    given = [word for file in files for word in ("--calibration", file)]
    found = budget(
        cli,
        tmp_path,
        *given,
        "--airframe",
        "ardrone2",
        "--estimator",
        estimator,
        "--edge-sigma",
        0.1,
        "--draws",
        200,
    )
    depth = found["monte_carlo"]["depth"]
    assert found["calibrations"]["fx"]["sd"] == pytest.approx(28)
    assert 0.025 < depth["sd"] / depth["mean"] < 0.06
    assert found["error_by_range"][-1]["depth"] > 5 * found["error_by_range"][0]["depth"]
    assert "range (m)" in (tmp_path / "error_by_range.svg").read_text()
