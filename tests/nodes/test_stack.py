"""The four nodes together."""

import subprocess
import sys

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from uav_detect_interfaces.msg import ErrorStatistics, PositionError, TargetArray
from vision_msgs.msg import Detection2DArray

from graph import detections
from samples import EPOCH_NS, ROOT, SAMPLE, metrics, rows
from uav_detect.io import messages, ros_messages
from uav_detect.io.box_files import read_boxes
from uav_detect.io.sources import stamp_of
from uav_detect.nodes.detector import Detector
from uav_detect.nodes.evaluator import Evaluator
from uav_detect.nodes.geometry import Geometry
from uav_detect.nodes.vicon import Vicon


def test_a_bag_gives_the_same_numbers_live_and_offline(graph, cli, tmp_path):
    graph.start(Detector, "image:=/camera/image_raw")
    graph.start(Geometry, "camera_info:=/camera/camera_info", airframe="ardrone2")
    graph.start(Vicon)
    graph.start(Evaluator, report_dir=str(tmp_path / "live"))
    targets, transforms = graph.listen(TargetArray, "targets"), graph.listen(TFMessage, "/tf")
    statistics, errors = (
        graph.listen(ErrorStatistics, "error/statistics"),
        graph.listen(PositionError, "error"),
    )
    graph.replay(SAMPLE, ["detector", "geometry", "vicon", "evaluator"], targets)
    graph.until(
        lambda: (
            statistics
            and statistics[-1].frames == 120
            and len(errors) == statistics[-1].frames_scored
        )
    )

    cli("evaluate", SAMPLE, "--airframe", "ardrone2", "--out", tmp_path / "offline")
    offline = metrics(tmp_path / "offline")
    assert statistics[-1].rms_mean == pytest.approx(offline["rms"]["mean"], abs=1e-9)
    assert statistics[-1].capture_rate == offline["capture_rate"]
    assert np.sqrt(np.mean([x.distance**2 for x in errors])) == pytest.approx(
        offline["rms"]["distance"]
    )
    links = [link for message in transforms for link in message.transforms]
    assert {(x.header.frame_id, x.child_frame_id) for x in links} == {
        ("camera_optical", f"uav_detect/target{suffix}") for suffix in ("", "_1", "_truth")
    }
    assert {messages.stamp_ns(x.header) for x in links} == {
        messages.stamp_ns(x.header) for x in targets
    }

    assert graph.transition("evaluator", "deactivate") and graph.transition("evaluator", "cleanup")
    assert metrics(tmp_path / "live")["rms"] == pytest.approx(offline["rms"])
    assert not graph.transition("evaluator", "configure"), "it must not overwrite its report"


def test_real_boxes_and_poses_give_the_offline_error(graph, cli, tmp_path, data):
    folder = data / "dpjait/cam_55260362"
    given = {"camera": str(folder / "camera.yaml"), "airframe_size": "0.45,0.45,0.2"}
    graph.start(Geometry, **given)
    graph.start(Vicon, camera_pose=[0.0] * 6 + [1.0])
    graph.start(Evaluator)
    statistics = graph.listen(ErrorStatistics, "error/statistics")
    poses, boxes = (
        graph.speak(PoseStamped, "/vicon/drone/pose"),
        graph.speak(Detection2DArray, "external_detections"),
    )
    graph.connected("geometry", "vicon", "evaluator")
    found = read_boxes(folder / "det_noisy.txt")
    for row in rows(folder / "truth_camera.csv"):
        head = ros_messages.header(EPOCH_NS + stamp_of(int(row["frame"]), 25), "optical")
        poses.publish(
            ros_messages.pose_stamped(head, [*(float(row[x]) for x in "xyz"), 0.0, 0.0, 0.0, 1.0])
        )
        message = Detection2DArray(header=head)
        for seen in found.get(int(row["frame"]), []):
            message.detections += detections(head, seen.box, score=seen.score).detections
        graph.exchange(boxes, message, statistics)

    options = [
        "--camera",
        given["camera"],
        "--airframe-size",
        given["airframe_size"],
        "--fps",
        25,
        "--out",
        tmp_path,
    ]
    cli(
        "evaluate",
        "--boxes",
        folder / "det_noisy.txt",
        "--truth",
        folder / "truth_camera.csv",
        *options,
    )
    assert statistics[-1].rms_distance == pytest.approx(
        metrics(tmp_path)["rms"]["distance"], abs=1e-6
    )
    assert "RMS error" in graph.call(Trigger, "error/reset").message
    head = ros_messages.header(messages.stamp_ns(head) + 10**8, "optical")
    assert graph.exchange(boxes, detections(head), statistics).frames == 1


def test_the_demo_leaves_a_report(tmp_path):
    command = [
        sys.executable,
        ROOT / "tools/demo.py",
        SAMPLE,
        "--airframe",
        "ardrone2",
        "--out",
        tmp_path,
    ]
    said = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert said.returncode == 0, said.stderr
    assert "RMS error" in said.stdout and metrics(f"{tmp_path}-2")["rms"]["mean"] < 0.06
