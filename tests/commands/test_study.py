import subprocess
import sys
import time

import pytest
import yaml
from distributed import LocalCluster

from samples import ROOT, SAMPLE, metrics, rows, write
from uav_detect.study.study_file import read_study

STUDY = {
    "recordings": [{"path": str(SAMPLE), "end": 0.5}],
    "trackers": ["window", "none", "mosse"],
    "frame_limits": [5, 10],
    "estimators": ["shape", "box-average"],
    "settings": {"airframe": "ardrone2"},
}


def study_file(folder, **changes):
    return write(folder / "study.yaml", yaml.safe_dump(STUDY | changes))


def errors(out):
    return {
        (x["tracker"], x["frame_limit"], x["estimator"]): x["rms"]["mean"]
        for x in metrics(out)["cells"]
    }


def test_a_killed_study_resumes_and_its_cells_equal_evaluates(cli, tmp_path):
    given = ["study", study_file(tmp_path), "--out", tmp_path / "out"]
    with subprocess.Popen([sys.executable, "-m", "uav_detect", *given]) as first:
        while len(list(tmp_path.glob("out/pieces/*.npz"))) < 2:
            assert first.poll() is None
            time.sleep(0.02)
        first.kill()
    assert "reused" in cli(*given).err
    found = errors(tmp_path / "out")
    assert len(found) == 8 and len(rows(tmp_path / "out/summary.csv")) == 8
    assert list(tmp_path.glob("out/plots/*limit.pdf"))
    for tracker, limit in (("window", 0), ("mosse", 5)):
        alone = ["--tracker", tracker, "--frame-limit", limit or 1, "--end", 0.5, "--no-report"]
        cli("evaluate", SAMPLE, *alone, "--airframe", "ardrone2", "--out", tmp_path / tracker)
        assert found[tracker, limit, "shape"] == metrics(tmp_path / tracker)["rms"]["mean"]


def test_two_dask_workers_run_a_study_and_a_failed_cell_costs_no_other(cli, tmp_path):
    good = STUDY["recordings"][0]
    # Its truth ends before its frames do, which shows only once they are scored.
    bad = good | {"settings": {"time_offset": 100}}
    file = study_file(
        tmp_path, recordings=[good, bad], trackers="window", video=["raw", "rectified"]
    )
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        said = cli("study", file, "--scheduler", cluster.scheduler_address, "--out", tmp_path / "a")
    cells = metrics(tmp_path / "a")["cells"]
    assert "4 of 8 cells failed" in said.err and "covers none" in cells[-1]["failure"]
    shapes = {x["video"]: x["rms"]["mean"] for x in cells[:4] if x["estimator"] == "shape"}
    assert shapes["raw"] != shapes["rectified"] and max(shapes.values()) < 0.08


def test_every_fault_is_named_before_anything_runs(cli, tmp_path):
    file = study_file(tmp_path, recordings=["gone"], trackers=["kfc"], detectors=["no.onnx"])
    said = cli("study", file, "--out", tmp_path / "out", fails="kfc").err
    assert "gone" in said and "no.onnx" in said and not (tmp_path / "out").exists()
    cli("study", study_file(tmp_path, tracker="kcf"), "--out", tmp_path, fails="'trackers'")


@pytest.mark.parametrize("name", ["thesis", "trackers", "halmstad"])
def test_the_shipped_studies_are_well_formed(name):
    assert read_study(ROOT / "studies" / f"{name}.yaml").recordings
