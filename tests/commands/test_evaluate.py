import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from samples import (
    CAMERA_YAML,
    SAMPLE,
    blank_flight,
    boxes_text,
    flight,
    metrics,
    rows,
    sample_boxes,
    write,
)

FLIGHTS = {"curtain_complex": 9.8, "lab_complex": 9.5, "lab_rotation": 3.3, "lab_side_height": 7.8}


def evaluate(cli, out, *arguments):
    cli(
        "evaluate", *arguments, "--no-report", "--airframe", "ardrone2", "--out", out, "--overwrite"
    )
    return metrics(out)


def truth_gap(out, truth_file):
    ours = [[float(row[f"truth_{x}"]) for x in "xyz"] for row in rows(out / "frames.csv")]
    exact = [[float(row[x]) for x in "xyz"] for row in rows(truth_file)]
    return np.sqrt(np.mean(np.sum(np.subtract(ours, exact) ** 2, axis=1)))


def test_the_sample_is_scored(cli, tmp_path):
    found = evaluate(cli, tmp_path, SAMPLE)
    assert found["frames"] == 120 and found["capture_rate"] > 0.97 and found["rms"]["mean"] < 0.05
    assert truth_gap(tmp_path, SAMPLE / "truth.csv") < 1e-3
    assert found["boxes"]["f_score"] > 0.97


def test_labels_alone_score_the_boxes(cli, tmp_path):
    exact = dict(enumerate(sample_boxes(), 1))
    labels = write(tmp_path / "gt.txt", boxes_text(exact))
    astray = {n: x._replace(left=x.left + x.width / 3) for n, x in exact.items() if n <= 30}
    boxes = write(tmp_path / "det.txt", boxes_text(exact | astray))
    for match, wanted in (("iou", 90), ("centre", 120)):
        given = ["--boxes", boxes, "--labels", labels, "--match", match, "--no-report"]
        cli("evaluate", SAMPLE, *given, "--out", tmp_path / match)
        assert metrics(tmp_path / match)["boxes"]["true_positives"] == wanted


def test_a_label_with_a_cell_missing_is_refused(cli, tmp_path):
    labels = write(tmp_path / "gt.csv", "frame,left,top,width,height\n1,,,,\n2,,20,30,12\n")
    cli("evaluate", SAMPLE, "--labels", labels, "--out", tmp_path / "out", fails="line 3: left")


def test_a_label_folder_is_truth_for_its_own_pictures(cli, tmp_path):
    cli("label", SAMPLE, "--airframe", "ardrone2", "--every", 20, "--out", tmp_path / "set")
    given = [tmp_path / "set/images/train", "--labels", tmp_path / "set", "--tracker", "none"]
    cli("evaluate", *given, "--no-report", "--out", tmp_path / "out")
    found = metrics(tmp_path / "out")["boxes"]
    assert found["labels"] == 6 and found["true_positives"] >= 5


def test_boxes_and_a_truth_file_need_no_bag(cli, tmp_path):
    boxes = write(tmp_path / "boxes.csv", (SAMPLE / "truth.csv").read_text())
    camera = write(tmp_path / "camera.yaml", CAMERA_YAML)
    with_bag = evaluate(cli, tmp_path / "a", SAMPLE, "--boxes", boxes)
    alone = evaluate(
        cli,
        tmp_path / "b",
        "--boxes",
        boxes,
        "--truth",
        SAMPLE / "truth.csv",
        "--fps",
        30,
        "--camera",
        camera,
    )
    assert alone["rms"] == pytest.approx(with_bag["rms"], abs=1e-4)


def test_a_gap_in_the_motion_capture_is_not_scored(cli, tmp_path):
    blank_flight(tmp_path, flight(), 3, hidden=(1, 2))
    found = evaluate(cli, tmp_path / "out", tmp_path / "bag", "--boxes", tmp_path / "det.txt")
    assert (found["frames"], found["frames_scored"], found["capture_rate"]) == (75, 50, 1)


def test_the_targets_motion_capture_never_reaches_an_estimate(cli, tmp_path):
    estimates = []
    for name, shift in (("true", 0.0), ("shifted", 0.2)):
        moved = np.eye(4)
        moved[2, 3] = shift
        blank_flight(tmp_path / name, flight(), 2, turned=(np.eye(4), moved))
        found = evaluate(
            cli,
            tmp_path / "out",
            tmp_path / name / "bag",
            "--boxes",
            tmp_path / name / "det.txt",
            "--world-frame",
            "vicon/world",
            "--smooth",
        )
        estimates.append([[row[x] for x in "xyz"] for row in rows(tmp_path / "out/frames.csv")])
    assert estimates[0] == estimates[1]
    assert "camera's own pose" in found["notes"][0] and "smoothed" in found["notes"][1]


def test_truth_that_cannot_be_right_is_refused(cli, tmp_path):
    start = [
        "evaluate",
        SAMPLE,
        "--boxes",
        SAMPLE / "truth.csv",
        "--airframe",
        "ardrone2",
        "--out",
        tmp_path / "out",
    ]
    cli(*start, "--time-offset", 100, fails="covers none")
    cli(*start, "--camera-mount", "0,0,0,0,0,0,1", fails="never in view")
    cli(*start, "--world-frame", "map", fails="links the camera")


def test_an_export_with_no_clock_is_aligned_by_its_motion_and_the_report_says_so(cli, tmp_path):
    path = flight()
    blank_flight(tmp_path, path, 8)
    lines = ["Objects", "50", ",,Global Angle tracker:tracker,,,,,,Global Angle prey:prey,,,,,"]
    lines += ["Frame,Sub Frame" + ",RX,RY,RZ,TX,TY,TZ" * 2, "," + ",rad,rad,rad,mm,mm,mm" * 2]
    for frame in range(650):
        bodies = (
            pose(frame / 50 - 2.5) for pose in (path.world_from_tracker, path.world_from_target)
        )
        cells = [
            x
            for pose in bodies
            for x in (*Rotation.from_matrix(pose[:3, :3]).as_rotvec(), *pose[:3, 3] * 1000)
        ]
        lines.append(f"{frame + 1},0," + ",".join(f"{x:.5f}" for x in cells))
    given = [tmp_path / "bag", "--boxes", tmp_path / "det.txt"]
    own = evaluate(cli, tmp_path / "a", *given)
    given += ["--truth", write(tmp_path / "export.csv", "\n".join(lines))]
    fitted, told = (
        evaluate(cli, tmp_path / "b", *given),
        evaluate(cli, tmp_path / "c", *given, "--truth-start", 2.523),
    )
    assert (
        fitted["rms"]["mean"] == pytest.approx(own["rms"]["mean"], abs=0.01)
        and "By a fit" in fitted["notes"][0]
    )
    assert told["rms"]["mean"] == pytest.approx(own["rms"]["mean"], abs=1e-3) and not told["notes"]


@pytest.mark.parametrize("name", FLIGHTS)
def test_the_thesis_formula_and_the_truth_match_the_rendered_flights(cli, tmp_path, data, name):
    exact = data / "flights" / f"{name}.truth.csv"
    found = evaluate(
        cli, tmp_path, data / "flights" / name, "--boxes", exact, "--estimator", "box-average"
    )
    assert 100 * found["rms"]["mean"] == pytest.approx(FLIGHTS[name], abs=0.05)
    assert truth_gap(tmp_path, exact) < 0.002
