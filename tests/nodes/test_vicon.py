"""The vicon node, with each kind of source."""

import os
import socket
from contextlib import suppress
from pathlib import Path

import pytest
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, TransformStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from tf2_msgs.msg import TFMessage
from uav_detect_interfaces.msg import TargetArray

from graph import header
from tracker_stream import LOOPBACK, datagram, free_port, send
from uav_detect.io import messages, ros_messages
from uav_detect.nodes import pose_topics
from uav_detect.nodes.base import LATCHED
from uav_detect.nodes.vicon import Vicon
from uav_detect.simulate.flights import MOUNT

UNTURNED = (0.0, 0.0, 0.0, 1.0)
PLACES = {"tracker": (1.0, 0.0, 1.0), "target": (4.191, 0.5, 1.0)}
SEEN = (-0.5, 0, 3)
FIXED = {"camera_pose": list(map(float, MOUNT))}


def started(graph, **parameters):
    graph.start(Vicon, **parameters)
    return graph.speak(TargetArray, "targets"), graph.listen(PoseStamped, "ground_truth")


def answer(graph, stamps, truths, publish, first=0):
    """Publishes poses and stamps from the frame `first` on, until one of these is answered."""
    for index in range(first, first + 10**4):
        publish(header(index, "world"))
        stamps.publish(TargetArray(header=header(index)))
        graph.executor.spin_once(timeout_sec=0.02)
        graph.executor.spin_once(timeout_sec=0.02)
        if truths and messages.stamp_ns(truths[-1].header) >= messages.stamp_ns(header(first)):
            return ros_messages.xyz(truths[-1].pose.position)
    raise AssertionError(graph.status("vicon"))


def driver(graph, kind, qos=100):
    outlets = {name: graph.speak(kind, f"/vicon/{name}/{name}", qos) for name in PLACES}

    def publish(head, shift=0.0):
        for name, (x, y, z) in PLACES.items():
            pose = (x + shift * (name == "target"), y, z, *UNTURNED)
            outlets[name].publish(
                ros_messages.pose_stamped(head, pose)
                if kind is PoseStamped
                else ros_messages.transform(head, name, pose)
            )

    return outlets, publish


def test_a_driver_that_dies_leaves_a_gap_and_another_may_take_its_topics(graph):
    stamps, truths = started(graph, camera_mount=list(map(float, MOUNT)))
    graph.listen(PoseStamped, "/vicon/nobody/nobody", wait=False)
    outlets, publish = driver(graph, TransformStamped)
    assert answer(graph, stamps, truths, publish) == pytest.approx(SEEN)

    for outlet in outlets.values():
        graph.probe.destroy_publisher(outlet)
    stamps.publish(TargetArray(header=header(20_000)))
    graph.until(lambda: "motion capture on /vicon/target" in graph.status("vicon")["message"])
    assert header(20_000) not in [x.header for x in truths]

    _, publish = driver(graph, TransformStamped, qos_profile_sensor_data)
    found = answer(graph, stamps, truths, lambda head: publish(head, 1.0), 20_001)
    assert found == pytest.approx((-0.5, 0, 4))


@pytest.mark.parametrize("kind", [Odometry, PoseWithCovarianceStamped])
@pytest.mark.parametrize("topic", ["/vicon/{}/odom", "/{}/odom"])
def test_poses_with_a_covariance_are_a_source_and_our_odometry_is_not(graph, kind, topic):
    ours = graph.speak(Odometry, "target/odometry", listeners=0)
    stamps, truths = started(graph, camera_mount=list(map(float, MOUNT)))
    outlets = {name: graph.speak(kind, topic.format(name)) for name in PLACES}

    def publish(head):
        for name, place in PLACES.items():
            message = kind(header=head)
            ros_messages.set_pose(message.pose.pose, (*place, *UNTURNED))
            outlets[name].publish(message)

    assert answer(graph, stamps, truths, publish) == pytest.approx(SEEN)
    assert not ours.get_subscription_count()


def test_after_a_loop_the_last_laps_poses_are_not_the_truth(graph):
    stamps, truths = started(graph, camera_mount=list(map(float, MOUNT)))
    _, publish = driver(graph, PoseStamped)
    graph.connected("vicon")
    for index in range(60):
        publish(header(index, "world"))
    graph.exchange(stamps, TargetArray(header=header(59)), truths)
    stamps.publish(TargetArray(header=header(3)))
    graph.until(lambda: graph.status("vicon")["dropped"] == "1")
    assert len(truths) == 1


def test_tf_alone_is_a_source_beside_an_autopilots_pose(graph):
    stamps, truths = started(graph)
    own = graph.speak(PoseStamped, "/mavros/local_position/pose")
    links = graph.speak(TFMessage, "/tf")
    static = [
        ros_messages.transform(header(0, "map"), "vicon", (5.0, 5.0, 0.0, *UNTURNED)),
        ros_messages.transform(header(0, "tracker_tracker"), "optical", list(map(float, MOUNT))),
    ]
    graph.speak(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=static))

    def publish(head):
        own.publish(ros_messages.pose_stamped(head, (9.0, 9.0, 9.0, *UNTURNED)))
        head.frame_id = "vicon"
        moving = [
            ros_messages.transform(head, f"{name}_{name}", (*place, *UNTURNED))
            for name, place in PLACES.items()
        ]
        links.publish(TFMessage(transforms=moving))

    assert answer(graph, stamps, truths, publish) == pytest.approx(SEEN)


def test_a_type_that_is_not_installed_is_named(graph, monkeypatch):
    monkeypatch.setattr(pose_topics, "_installed", lambda kind: None)
    graph.speak(PoseStamped, "/vicon/a/a", listeners=0)
    graph.start(Vicon)
    graph.until(lambda: "of geometry_msgs/msg/PoseStamped" in graph.status("vicon")["message"])


def test_a_mount_that_looks_away_from_the_target_is_noticed(graph):
    stamps, truths = started(graph, camera_mount=[0.0] * 6 + [1.0])
    _, publish = driver(graph, PoseStamped)
    graph.connected("vicon")
    for index in range(90):
        publish(header(index, "world"))
        graph.exchange(stamps, TargetArray(header=header(index)), truths)
    graph.until(lambda: "is not an optical frame" in graph.status("vicon")["message"])


def test_udp_gives_the_truth_is_published_for_recording_and_closes_with_the_node(graph):
    port = free_port()
    stream = {"vicon_source": "udp", "vicon_address": f"{LOOPBACK}:{port}", "max_gap": 10.0}
    stamps, truths = started(graph, **stream, **FIXED)
    copies = graph.listen(TransformStamped, "vicon/body2nd_drone/transform", wait=False)
    send(port, b"junk")
    frame = datagram(1, {"2nd drone": (3191, 500, 0, 0, 0, 0)})
    graph.until(lambda: send(port, frame) or len(copies) > 1)
    head = ros_messages.header(messages.stamp_ns(copies[-1].header) - 1, "optical")
    truth = graph.exchange(stamps, TargetArray(header=head), truths)
    assert ros_messages.xyz(truth.pose.position) == pytest.approx(SEEN)
    assert copies[0].child_frame_id == "2nd drone"
    graph.until(lambda: graph.status("vicon")["malformed"] == "1")

    assert graph.transition("vicon", "deactivate")
    with socket.socket(type=socket.SOCK_DGRAM) as successor:
        successor.bind((LOOPBACK, port))
        assert not graph.transition("vicon", "activate")
    assert graph.transition("vicon", "activate")


def test_an_address_alone_opens_no_listener(graph):
    port = free_port()
    graph.start(Vicon, vicon_address=f"{LOOPBACK}:{port}")
    assert graph.state("vicon") == "active"
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind((LOOPBACK, port))


def children():
    return set(Path(f"/proc/self/task/{os.getpid()}/children").read_text().split())


def test_a_mute_datastream_server_blocks_no_transition(graph, datastream_server):
    before, clients = children(), []
    address = f"{LOOPBACK}:{datastream_server.getsockname()[1]}"
    graph.start(Vicon, vicon_source="datastream", vicon_address=address, **FIXED)

    def connected():
        with suppress(BlockingIOError):
            clients.append(datastream_server.accept()[0])
        return len(clients) > 1

    graph.until(connected)
    graph.until(lambda: f"DataStream at {address}" in graph.status("vicon")["message"])
    assert all(graph.transition("vicon", x) for x in ("deactivate", "activate", "shutdown"))
    assert children() == before
    for client in clients:
        client.close()
