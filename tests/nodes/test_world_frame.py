"""With `world_frame`, the geometry node gives the numbers that a recording gives."""

import numpy as np
import pytest
from rclpy.serialization import deserialize_message
from uav_detect_interfaces.msg import TargetArray
from vision_msgs.msg import Detection2DArray

from graph import detections, header
from recordings import FRAMES, IMAGES, INFO, sample_messages, store_with, write_ros2
from samples import rows, sample_boxes, write
from uav_detect.io import messages, ros_messages
from uav_detect.io.wire import message_class
from uav_detect.nodes import camera_poses
from uav_detect.nodes.base import LATCHED
from uav_detect.nodes.geometry import Geometry

WORLD = "vicon/world"


def offline(cli, folder, entries, *options):
    lines = [f"{n},{','.join(map(str, x))},0.9" for n, x in enumerate(sample_boxes()[:FRAMES], 1)]
    boxes = write(folder / "boxes.csv", "\n".join(["frame,left,top,width,height,score", *lines]))
    bag, out = write_ros2(folder / "bag", entries), folder / "out"
    given = ["--boxes", boxes, "--airframe", "ardrone2", "--no-report", "--out", out]
    cli("evaluate", bag, *given, *options)
    return np.array([[float(row[x]) for x in "xyz"] for row in rows(out / "frames.csv")])


def live(graph, entries, early):
    """Each image's boxes are taken `early` frames before the poses that go with it."""
    node = graph.start(Geometry, f"camera_info:={INFO}", airframe="ardrone2", world_frame=WORLD)
    store, images = store_with(), [x for topic, _, x in entries if topic == IMAGES]
    kinds = {topic: message_class(x.__msgtype__) for topic, _, x in entries if topic != IMAGES}
    outlets = {x: graph.speak(kinds[x], x, LATCHED if x == "/tf_static" else 1000) for x in kinds}
    boxes = graph.speak(Detection2DArray, "external_detections")
    targets = graph.listen(TargetArray, "targets")
    graph.connected("geometry")
    waiting = [
        detections(ros_messages.header(messages.stamp_ns(x.header), x.header.frame_id), box)
        for x, box in zip(images, sample_boxes(), strict=False)
    ]

    def show():
        if waiting:
            boxes.publish(waiting.pop(0))
            graph.until(lambda: node.health.processed + len(node._held) == FRAMES - len(waiting))

    for _ in range(early):
        show()
    for topic, _, message in entries:
        if topic == IMAGES:
            show()
        else:
            data = bytes(store.serialize_cdr(message, message.__msgtype__))
            outlets[topic].publish(deserialize_message(data, kinds[topic]))
    graph.until(lambda: len(targets) == FRAMES)
    return np.array([ros_messages.xyz(x.targets[0].position) for x in targets])


@pytest.mark.parametrize("early", [0, 4])
@pytest.mark.parametrize("source", ["topics", "tf"])
def test_live_equals_offline_wherever_the_poses_are_and_however_late(
    graph, cli, tmp_path, monkeypatch, source, early
):
    monkeypatch.setattr(camera_poses, "_TRAIL_S", 60.0)
    entries = [x for x in sample_messages() if x[0] != "/tf"]
    if source == "tf":
        tf = store_with().types[messages.TF]
        entries = [
            ("/tf", at, tf([x])) if topic.startswith("/vicon") else (topic, at, x)
            for topic, at, x in entries
        ]
    wanted = offline(cli, tmp_path / "world", entries, "--world-frame", WORLD)
    assert np.abs(wanted - offline(cli, tmp_path / "camera", entries)).max() > 0.005
    assert live(graph, entries, early) == pytest.approx(wanted, abs=1e-4)


def test_frames_stop_waiting_for_poses_that_do_not_come(graph, monkeypatch):
    monkeypatch.setattr(camera_poses, "_OUTAGE_S", 0.0)
    node = graph.start(Geometry, airframe="ardrone2", world_frame=WORLD)
    graph.calibrate()
    boxes = graph.speak(Detection2DArray, "external_detections")
    targets = graph.listen(TargetArray, "targets")
    graph.connected("geometry")
    graph.exchange(boxes, detections(header(0)), targets)
    node._poses._patience_s = 1e3
    assert graph.exchange(boxes, detections(header(1)), targets).header == header(1)
