"""A ground station that cannot do all that was asked ends, with exit code 1."""

import os
import re
import signal
import subprocess
from types import SimpleNamespace

import pytest

from full_ros import include, ros2

# isort: split
from uav_detect_interfaces.msg import ErrorStatistics
from uav_detect_launch import stack
from vision_msgs.msg import Detection2DArray

from graph import detections, header, open_graph
from launch import LaunchDescription, LaunchService
from samples import write

STATION = ("launch", "uav_detect_launch", "ground_station.launch.py", "airframe:=tello")


@pytest.fixture
def station():
    started = []

    def start(*arguments):
        process = subprocess.Popen(
            ["ros2", *STATION, *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            process_group=0,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def ended(process):
    said = process.communicate(timeout=120)[0]
    return process.returncode, said


@pytest.mark.parametrize("composed", ["true", "false"])
@pytest.mark.parametrize("name", ["model", "report_dir", "camera"])
def test_a_bad_file_or_folder(tmp_path, name, composed):
    path = write(tmp_path / "file", "") / "inside.onnx"
    assert str(path) in ros2(*STATION, f"{name}:={path}", f"composed:={composed}", code=1)


def test_a_folder_that_cannot_be_recorded_into(tmp_path):
    folder = write(tmp_path / "file", "") / "bag"
    assert "nothing is being recorded" in ros2(*STATION, f"record:={folder}", code=1)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_recorder_that_dies(station, tmp_path, number):
    process = station(f"record:={tmp_path / 'bag'}")
    pattern = r"recorder-\d+\]: process started with pid \[(\d+)"
    pid = next(int(found[1]) for line in process.stdout if (found := re.search(pattern, line)))
    next(line for line in process.stdout if "Recording..." in line)
    os.kill(pid, number)
    code, said = ended(process)
    assert code == 1 and "nothing is being recorded" in said


def test_a_disk_that_fills_while_recording(tmp_path, monkeypatch):
    left = iter([900e6, 500e6, 20e6])
    monkeypatch.setattr(stack.shutil, "disk_usage", lambda _: SimpleNamespace(free=next(left)))
    service = LaunchService()
    station = include("ground_station", airframe="tello", record=tmp_path / "bag")
    service.include_launch_description(LaunchDescription([station]))
    assert service.run() == 1 and not list(left)


@pytest.mark.parametrize("blocked", [False, True])
def test_ctrl_c_gives_0_unless_the_report_is_lost(station, tmp_path, blocked):
    report = tmp_path / "report"
    process = station(
        f"report_dir:={report}", f"record:={tmp_path / 'bag'}", "external_detections:=/boxes"
    )
    with open_graph() as graph:
        boxes = graph.speak(Detection2DArray, "/boxes", listeners=2)
        graph.calibrate(topic="/camera/camera_info")
        statistics = graph.listen(ErrorStatistics, "error/statistics")
        graph.connected("geometry", "evaluator")
        stamps = iter(range(10**6))
        graph.until(lambda: boxes.publish(detections(header(next(stamps)))) or statistics)
    if blocked:
        write(report, "in the way")
    os.killpg(process.pid, signal.SIGINT)
    code, said = ended(process)
    assert code == blocked and (report / "metrics.json").exists() != blocked, said
    assert (tmp_path / "bag/metadata.yaml").exists()
