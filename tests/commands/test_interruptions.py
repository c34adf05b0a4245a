"""A full disk, Ctrl-C, and a camera that is unplugged. Earlier results stay whole."""

import errno
import os
import resource
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from recordings import IMAGES, INFO, sample_messages, write_ros2
from samples import (
    CAMERA_YAML,
    SAMPLE,
    boxes_text,
    metrics,
    rows,
    sample_boxes,
    sample_frames,
    write,
)
from uav_detect.errors import InputError
from uav_detect.io import images
from uav_detect.io.results import results
from uav_detect.records import Box


def contents(folder):
    return {x.name: x.is_dir() or x.read_text() for x in folder.rglob("*")}


@pytest.fixture
def earlier(tmp_path):
    for name in ("tracks.csv", "tracks.mp4"):
        write(tmp_path / "out" / name, "earlier")
    yield tmp_path / "out"
    assert contents(tmp_path / "out") == {"tracks.csv": "earlier", "tracks.mp4": "earlier"}


def command(*arguments):
    return [sys.executable, "-m", "uav_detect", *map(str, arguments), "--overwrite"]


@pytest.mark.parametrize(
    ("room", "more", "complaint"),
    [(2000, [], "cannot write into"), (8000, ["--video"], "cannot write into")],
)
def test_a_full_disk_gives_one_line(earlier, room, more, complaint):
    done = subprocess.run(
        command("track", SAMPLE, "--airframe", "ardrone2", "--end", 1, "--out", earlier, *more),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 1 and complaint in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_run_leaves_nothing_half_written(tmp_path, earlier, number):
    boxes = write(
        tmp_path / "det.txt", boxes_text(dict.fromkeys((1, 4_000_000), sample_boxes()[0]))
    )
    camera = write(tmp_path / "camera.yaml", CAMERA_YAML)
    given = ["--fps", 30, "--camera", camera, "--airframe", "tello", "--out", earlier]
    with subprocess.Popen(
        command("locate", boxes, *given),
        stderr=subprocess.PIPE,
        text=True,
        # A shell has its background jobs ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(earlier.glob(".partial*/tracks.csv")):
            time.sleep(0.01)
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + number


@pytest.mark.parametrize("failing", range(5))
def test_a_fault_while_results_are_moved_in_puts_the_earlier_back(earlier, monkeypatch, failing):
    rename, calls = Path.rename, iter(range(100))

    def faulty(source, destination):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", faulty)
    with pytest.raises(InputError, match="No space"), results(earlier, [], True) as drafts:
        for name in ("tracks.csv", "tracks.mp4"):
            write(drafts / name, "later")


def test_a_stray_frame_number_is_refused_at_once(cli, tmp_path):
    boxes = write(tmp_path / "det.txt", boxes_text(dict.fromkeys((1, 9e7), sample_boxes()[0])))
    cli("locate", boxes, "--fps", 30, "--out", tmp_path / "out", fails="limit is 5,000,000")


@pytest.mark.parametrize("end", ["unplugged", "Ctrl-C"])
def test_a_webcams_frames_are_kept_however_it_ends(cli, tmp_path, monkeypatch, end):
    frames, handler = iter(enumerate(sample_frames()[:20], 1)), signal.getsignal(signal.SIGINT)

    class Webcam:
        def __init__(self, number):
            assert number == 0

        def read(self):
            number, image = next(frames, (0, None))
            if number == 8 and end == "Ctrl-C":
                signal.raise_signal(signal.SIGINT)
            return bool(number), image

        def anything(self, *_):
            return -1

        isOpened = get = set = release = anything

    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    said = cli("track", 0, "--out", tmp_path / "out", "--fps", 30)
    assert rows(tmp_path / "out/tracks.csv")[-1]["frame"] == ("8" if end == "Ctrl-C" else "20")
    assert ("stopped after frame 20" in said.err) == (end == "unplugged")
    assert signal.getsignal(signal.SIGINT) is handler


def test_boxes_follow_a_bags_change_of_resolution(cli, tmp_path):
    entries, counts = [], {IMAGES: 0, INFO: 0}
    for topic, received_ns, message in sample_messages():
        counts[topic] = counts.get(topic, 0) + 1
        if topic == IMAGES and counts[topic] > 5:
            larger = cv2.resize(images.decode(message), (1280, 720))
            message = replace(message, data=images.jpeg(larger, 20).ravel())
        elif topic == INFO and counts[topic] > 5:
            k = message.k * np.repeat([2, 2, 1], 3) + [0, 0, 0.5, 0, 0, 0.5, 0, 0, 0]
            message = replace(message, width=1280, height=720, k=k)
        entries.append((topic, received_ns, message))
    boxes = {
        frame: Box(*np.multiply(box, 2) + [0.5, 0.5, 0, 0]) if frame > 5 else box
        for frame, box in enumerate(sample_boxes()[:20], 1)
    }
    given = ["--boxes", write(tmp_path / "det.txt", boxes_text(boxes)), "--airframe", "ardrone2"]
    cli(
        "evaluate",
        write_ros2(tmp_path / "bag", entries),
        *given,
        "--no-report",
        "--out",
        tmp_path / "out",
    )
    assert metrics(tmp_path / "out")["rms"]["distance"] < 0.3
