"""One stray stamp is no loop, on whichever topic it comes."""

import pytest
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Image
from uav_detect_interfaces.msg import ErrorStatistics
from vision_msgs.msg import Detection2DArray

from graph import detections, header
from samples import exact_box, level, metrics, rows, sample_frames
from uav_detect.io import ros_messages
from uav_detect.nodes.detector import Detector
from uav_detect.nodes.evaluator import Evaluator
from uav_detect.nodes.geometry import Geometry
from uav_detect.nodes.vicon import Vicon

FRAMES, STRAY = 24, 11


def place(index):
    return (0.01 * index, 0.0, 3.0)


@pytest.mark.parametrize("off", [108_000, -60], ids=["an hour ahead", "behind"])
@pytest.mark.parametrize("topic", ["image", "external_detections", "pose"])
def test_the_report_is_of_one_run(graph, tmp_path, topic, off):
    geometry = graph.start(Geometry, airframe="ardrone2")
    graph.start(Vicon, camera_pose=[0.0] * 6 + [1.0])
    evaluator = graph.start(Evaluator, report_dir=str(tmp_path))
    if topic == "image":
        graph.start(Detector)
        camera = graph.speak(Image, "image")
    else:
        camera = graph.speak(Detection2DArray, "external_detections")
    graph.calibrate()
    poses = graph.speak(PoseStamped, "/vicon/drone/pose")
    statistics = graph.listen(ErrorStatistics, "error/statistics")
    graph.connected(*(x.get_name() for x in graph.nodes))

    for index in range(FRAMES):
        pose = (*place(index), 0.0, 0.0, 0.0, 1.0)
        if index == STRAY and topic == "pose":
            poses.publish(ros_messages.pose_stamped(header(index + off, "world"), pose))
        poses.publish(ros_messages.pose_stamped(header(index, "world"), pose))
        stray = index == STRAY and topic != "pose"
        head = header(index + off * stray)
        if topic == "image":
            message = ros_messages.image(head, sample_frames()[index])
        else:
            message = detections(head, exact_box(level(*place(index))))
        if stray:
            camera.publish(message)
        else:
            graph.exchange(camera, message, statistics)
    if topic == "pose":
        graph.until(lambda: "out of line" in graph.status("vicon")["message"])
    else:
        graph.until(lambda: any("were dropped" in x for x in evaluator._notes))
    graph.stop(evaluator)

    kept = [x for x in range(FRAMES) if x != STRAY or topic == "pose"]
    table = rows(tmp_path / "frames.csv")
    assert [float(x["truth_x"]) for x in table] == pytest.approx([place(x)[0] for x in kept])
    assert geometry.health.processed == len(kept) and table[-1]["id"] == "1"
    assert any("were dropped" in x for x in metrics(tmp_path)["notes"]) == (topic != "pose")
