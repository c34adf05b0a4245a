"""detect, track, locate and doctor."""

import json
import subprocess
import sys

import cv2
import onnx
import pytest

from samples import (
    CAMERA_YAML,
    SAMPLE,
    box_of,
    boxes_text,
    exact_box,
    level,
    rows,
    sample_boxes,
    sample_frames,
    write,
)
from uav_detect.detect.drone_file import SHIPPED


@pytest.fixture
def video(tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (640, 360)
    )
    for frame in sample_frames()[:12]:
        writer.write(frame)
    writer.release()
    return tmp_path / "clip.avi"


@pytest.fixture
def camera(tmp_path):
    return write(tmp_path / "camera.yaml", CAMERA_YAML)


def test_detect_takes_pictures_in_natural_order_and_skips_a_broken_one(cli, tmp_path):
    for name, index in (("=f10.png", 50), ("=f2.png", 0)):
        cv2.imwrite(str(tmp_path / name), sample_frames()[index])
    write(tmp_path / "=f3.png", "broken")
    assert "=f3.png" in cli("detect", tmp_path, "--out", tmp_path / "out").err
    found = rows(tmp_path / "out/detections.csv")
    assert [(x["frame"], x["file"]) for x in found] == [("1", "'=f2.png"), ("3", "'=f10.png")]
    assert box_of(found[1]).iou(sample_boxes()[50]) > 0.7


def test_track_gives_boxes_alone_with_no_calibration_and_an_annotated_video(cli, tmp_path, video):
    assert "ExecutionProvider" in cli("track", video, "--out", tmp_path / "out", "--video").err
    found = rows(tmp_path / "out/tracks.csv")
    assert ",".join(found[0]).startswith(
        "frame,stamp,id,left,top,width,height,score,measured,x,y,z"
    )
    assert (found[-1]["frame"], found[-1]["stamp"], found[-1]["id"], found[-1]["z"]) == (
        "12",
        "0.440000000",
        "1",
        "",
    )
    assert cv2.VideoCapture(str(tmp_path / "out/tracks.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 12


def test_track_gives_metres_from_a_bag_and_no_row_uses_a_later_frame(cli, tmp_path):
    for name, end in (("short", 1), ("long", 2)):
        cli(
            "track",
            SAMPLE,
            "--airframe",
            "ardrone2",
            "--start",
            0.5,
            "--end",
            end,
            "--out",
            tmp_path / name,
        )
    short, long = (rows(tmp_path / name / "tracks.csv") for name in ("short", "long"))
    assert short == long[: len(short)] and 16 <= int(short[0]["frame"]) <= 17
    truth = rows(SAMPLE / "truth.csv")[int(long[-1]["frame"]) - 1]
    assert [float(long[-1][x]) for x in "xyz"] == pytest.approx(
        [float(truth[x]) for x in "xyz"], abs=0.2
    )


def test_locate_keeps_the_inputs_frame_numbers_and_marks_predictions(cli, tmp_path, camera):
    boxes = write(
        tmp_path / "det.txt",
        boxes_text({n: exact_box(level(0.5, 0, 3, 0.3)) for n in (101, 102, 103, 105, 200)}),
    )
    cli(
        "locate",
        boxes,
        "--fps",
        10,
        "--camera",
        camera,
        "--airframe",
        "ardrone2",
        "--max-coast",
        0.2,
        "--out",
        tmp_path / "out",
    )
    found = rows(tmp_path / "out/tracks.csv")
    assert [(int(x["frame"]), int(x["measured"])) for x in found] == [
        (101, 1),
        (102, 1),
        (103, 1),
        (104, 0),
        (105, 1),
        (106, 0),
        (107, 0),
        (200, 1),
    ]
    assert [float(found[2][x]) for x in "xyz"] == pytest.approx((0.5, 0, 3), abs=0.15)


def test_results_are_not_overwritten_unless_asked(cli, tmp_path, video):
    earlier = write(tmp_path / "out/tracks.csv", "earlier")
    cli("track", video, "--out", tmp_path / "out", fails="--overwrite")
    cli(
        "track",
        video,
        "--out",
        tmp_path / "out",
        "--overwrite",
        "--model",
        "gone.onnx",
        fails="gone.onnx",
    )
    assert [x.read_text() for x in earlier.parent.iterdir()] == ["earlier"]
    write(tmp_path / "out/tracks.mp4", "earlier")
    said = cli("track", video, "--out", tmp_path / "out", "--overwrite")
    assert rows(earlier) and "also holds tracks.mp4" in said.err


def test_bad_input_gives_one_line_and_leaves_nothing(cli, tmp_path, video, camera):
    stranger = onnx.load(SHIPPED)
    del stranger.metadata_props[:]
    onnx.save(stranger, tmp_path / "stranger.onnx")
    (tmp_path / "cut.onnx").write_bytes(SHIPPED.read_bytes()[:50_000])
    wide = write(tmp_path / "wide.yaml", CAMERA_YAML.replace("640", "1280"))
    cases = {
        "does not exist": [tmp_path / "gone.mp4"],
        "cannot open": [write(tmp_path / "junk.mp4", "junk")],
        "cannot read the bag": [write(tmp_path / "junk.mcap", "junk")],
        "not an ONNX model": [video, "--model", tmp_path / "cut.onnx"],
        "stranger.onnx is not": [video, "--model", tmp_path / "stranger.onnx"],
        "1280x360 but images are 640x360": [video, "--camera", wide, "--airframe", "tello"],
        "target's size": [video, "--camera", camera],
        "needs a calibration": [video, "--airframe", "tello"],
        "no images on /nothing": [SAMPLE, "--topic", "/nothing"],
        "tracker cannot be 'magic'": [video, "--tracker", "magic"],
        "no frames between": [video, "--start", 60],
    }
    for complaint, arguments in cases.items():
        cli("track", *arguments, "--out", tmp_path / "out", fails=complaint)
        assert not (tmp_path / "out").exists()


def test_doctor_says_what_a_bag_holds_and_a_video_lacks(cli, video):
    assert (
        "the target is target; the camera (camera_optical) is on tracker"
        in cli("doctor", SAMPLE).out
    )
    assert json.loads(cli("doctor", SAMPLE, "--json").out)["camera_info"] == "/camera/camera_info"
    assert cli("doctor", video).out.count("MISSING") == 2
    assert "ExecutionProvider" in cli("doctor").out


@pytest.mark.parametrize("command", [["track"], ["evaluate", "--no-report"]], ids=" ".join)
def test_tracking_imports_no_pytorch_renderer_or_plotting_library(tmp_path, command):
    python = [sys.executable, "-X", "importtime", "-m", "uav_detect"]
    given = [SAMPLE, "--airframe", "ardrone2", "--end", "0.2", "--out", tmp_path]
    log = subprocess.run(python + command + given, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in log.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "moderngl", "matplotlib", "scipy", "rclpy"}
