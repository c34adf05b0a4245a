"""The geometry node, and the follower that it feeds."""

import math
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo
from tf2_msgs.msg import TFMessage
from uav_detect_interfaces.msg import ObservationArray, TargetArray
from uav_detect_interfaces.srv import SelectTarget
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from graph import STEP_NS, detections, header
from samples import AIRFRAME, CAMERA, CAMERA_YAML, THESIS_LENS, exact_box, level, write
from uav_detect.geometry import poses
from uav_detect.io import messages, ros_messages
from uav_detect.learn.labelling import label_of
from uav_detect.nodes.follower import Follower
from uav_detect.nodes.geometry import Geometry
from uav_detect.records import Box, Observation
from uav_detect.simulate.flights import MOUNT

LEFT, RIGHT = exact_box(level(-0.8, 0, 3, 0.3)), exact_box(level(0.8, 0, 3, 0.3))


def start(graph, **parameters):
    graph.start(Geometry, airframe="ardrone2", **parameters)
    graph.calibrate()
    boxes, targets = (
        graph.speak(Detection2DArray, "external_detections"),
        graph.listen(TargetArray, "targets"),
    )
    graph.connected("geometry")
    return lambda message: graph.exchange(boxes, message, targets), boxes


def sighting(index, pose, camera=CAMERA, topic="/image_raw"):
    label = label_of(pose, camera, AIRFRAME)
    look = label.appearance._replace(
        centre_sigma=0.5, scale_sigma=0.01, up_sigma=0.02, yaw_sigma=0.02
    )
    seen = ros_messages.observation_message(Observation(label.box, 1.0, 1, True, look, 0.02))
    return ObservationArray(
        header=header(index),
        image_width=640,
        image_height=360,
        image_topic=topic,
        detector="net",
        observations=[seen],
    )


def test_anyones_detections_are_filtered_by_class_and_a_bad_one_stops_nothing(graph):
    send, boxes = start(graph, classes=["Drone"])
    assert not send(detections(header(0), LEFT, label="bird")).targets
    boxes.publish(detections(header(1), Box(math.nan, 0, 5, 5)))
    (target,) = send(detections(header(2), LEFT)).targets
    assert ros_messages.xyz(target.position) == pytest.approx((-0.8, 0, 3), abs=0.25)


def test_the_main_target_can_be_selected_and_its_tf_stops_when_it_is_lost(graph):
    send, _ = start(graph, max_coast=0.1)
    transforms = graph.listen(TFMessage, "/tf")
    markers, boxes_3d = (
        graph.listen(MarkerArray, "markers", 10),
        graph.listen(Detection3DArray, "detections_3d"),
    )
    assert [send(detections(header(n), LEFT, RIGHT)).main_id for n in range(3)] == [1, 1, 1]
    assert not graph.call(SelectTarget, "target/select", id=9).success
    assert graph.call(SelectTarget, "target/select", id=2).success
    assert send(detections(header(3), LEFT, RIGHT)).main_id == 2
    assert [len(send(detections(header(n))).targets) for n in range(4, 10)] == [2, 2, 2, 0, 0, 0]
    send(detections(header(10), LEFT))
    graph.until(
        lambda: (
            transforms
            and transforms[-1].transforms[0].header == header(10)
            and markers
            and len(boxes_3d) == 11
        )
    )
    assert [x.transforms[0].header for x in transforms] == [header(n) for n in (*range(7), 10)]
    places = {x.child_frame_id: x.transform.translation.x for x in transforms[3].transforms}
    assert places["uav_detect/target"] == places["uav_detect/target_2"]
    assert abs(places["uav_detect/target_2"] - places["uav_detect/target_1"]) > 1
    assert len(boxes_3d[0].detections) == 2 and markers[0].markers[0].scale.z > 0


def test_odometrys_twist_is_in_its_child_frame(graph):
    start(graph)
    own, odometry = (
        graph.speak(ObservationArray, "observations"),
        graph.listen(Odometry, "target/odometry"),
    )
    for index in range(30):
        last = graph.exchange(own, sighting(index, level(0, 0, 2.5 + 0.5 * index / 30)), odometry)
    assert (last.header.frame_id, last.child_frame_id) == ("optical", "uav_detect/target")
    assert ros_messages.xyz(last.twist.twist.linear) == pytest.approx((0.5, 0, 0), abs=0.03)


def test_a_rectified_topic_is_read_through_p(graph, tmp_path):
    graph.start(
        Geometry, airframe="ardrone2", camera=str(write(tmp_path / "camera.yaml", CAMERA_YAML))
    )
    own, targets = (
        graph.speak(ObservationArray, "observations"),
        graph.listen(TargetArray, "targets"),
    )
    graph.connected("geometry")
    message = sighting(0, level(1, 0.3, 3), THESIS_LENS.camera(True), "/cam/image_rect_color")
    assert ros_messages.xyz(
        graph.exchange(own, message, targets).targets[0].position
    ) == pytest.approx((1, 0.3, 3), abs=0.02)


def test_camera_info_for_another_resolution_gives_a_complaint_and_no_position(graph):
    graph.start(Geometry, airframe="ardrone2")
    own, info = (
        graph.speak(ObservationArray, "observations"),
        graph.speak(CameraInfo, "camera_info"),
    )
    targets = graph.listen(TargetArray, "targets")
    graph.connected("geometry")
    own.publish(sighting(0, level(0, 0, 3)))
    info.publish(ros_messages.camera_model(header(0), replace(CAMERA, width=1280, height=720)))
    graph.until(lambda: "1280x720 but images are 640x360" in graph.status("geometry")["message"])
    assert not targets


def test_with_a_world_frame_the_cameras_own_motion_is_not_the_targets(graph):
    start(graph, world_frame="world")
    own, targets, transforms = (
        graph.speak(ObservationArray, "observations"),
        graph.listen(TargetArray, "targets"),
        graph.speak(TFMessage, "/tf"),
    )
    for index in range(30):
        transforms.publish(
            TFMessage(
                transforms=[
                    ros_messages.transform(
                        header(index, "world"), "optical", (index / 30, 0.0, 0.0, *MOUNT[3:])
                    )
                ]
            )
        )
        (target,) = graph.exchange(
            own, sighting(index, level(0, 0, 4 - index / 30)), targets
        ).targets
    assert ros_messages.xyz(target.velocity) == pytest.approx((0, 0, 0), abs=0.03)


def test_tf_can_be_predicted_to_the_present(graph, monkeypatch):
    start(graph, predict_to_now=True)
    own, odometry = (
        graph.speak(ObservationArray, "observations"),
        graph.listen(Odometry, "target/odometry"),
    )
    for index in range(30):
        monkeypatch.setattr(
            graph.nodes[0], "now_ns", lambda index=index: messages.stamp_ns(header(index + 6))
        )
        last = graph.exchange(own, sighting(index, level(0, 0, 3 + index / 30)), odometry)
    assert last.header == header(35) and last.pose.pose.position.z == pytest.approx(
        3 + 35 / 30, abs=0.03
    )


def test_in_closed_loop_the_follower_keeps_its_distance_and_stops_for_a_lost_target(graph):
    send, _ = start(graph)
    graph.start(Follower, follow_distance=2.5, max_speed=0.8)
    commands = graph.listen(TwistStamped, "cmd_vel")
    graph.connected("follower")
    body, target, step_s = np.eye(4), poses.matrix((5, 1, 0.5, 0, 0, 0.15, 0.99)), STEP_NS / 1e9
    for index in range(300):
        target[1, 3] += 0.1 * step_s
        seen = poses.matrix(poses.OPTICAL_FROM_AXES) @ poses.inverse(body) @ target
        before = len(commands)
        send(detections(header(index), exact_box(seen)))
        graph.until(lambda before=before: len(commands) > before)
        twist = commands[-1].twist
        body[:3, 3] += body[:3, :3] @ ros_messages.xyz(twist.linear) * step_s
        body[:3, :3] = (
            body[:3, :3] @ Rotation.from_rotvec((0, 0, twist.angular.z * step_s)).as_matrix()
        )
    assert seen[:3, 3] == pytest.approx((0, 0, 2.5), abs=0.25)
    assert max(np.linalg.norm(ros_messages.xyz(x.twist.linear)) for x in commands) == pytest.approx(
        0.8
    )
    assert commands[-1].twist != TwistStamped().twist
    assert not [send(detections(header(index))) for index in range(300, 320)][-1].targets
    graph.until(lambda: commands[-1].twist == TwistStamped().twist)
    send(detections(header(320), LEFT))
    graph.until(lambda: commands[-1].twist != TwistStamped().twist)
    graph.until(lambda: commands[-1].twist == TwistStamped().twist)


def test_a_world_frame_that_is_not_on_tf_is_named_and_positions_still_come(graph):
    start(graph, world_frame="map")
    own, targets = (
        graph.speak(ObservationArray, "observations"),
        graph.listen(TargetArray, "targets"),
    )
    for index in range(3):
        own.publish(sighting(index, level(0, 0, 3)))
    graph.until(lambda: targets and "camera's frame" in graph.status("geometry")["message"])
    assert targets[0].header == header(0)
    assert targets[0].targets[0].position.z == pytest.approx(3, abs=0.05)
