"""The camera, or a node, misbehaving in mid-flight."""

import time
from dataclasses import replace

import cv2
import pytest
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage
from uav_detect_interfaces.msg import ErrorStatistics, TargetArray

from graph import header
from samples import CAMERA, sample_frames
from uav_detect.io import messages, ros_messages
from uav_detect.nodes.base import LATCHED
from uav_detect.nodes.detector import Detector
from uav_detect.nodes.evaluator import Evaluator
from uav_detect.nodes.geometry import Geometry


def picture(index, pixels=None):
    return ros_messages.image(header(index), sample_frames()[0] if pixels is None else pixels)


def stamps(heard):
    return [messages.stamp_ns(x.header) for x in heard]


class Station:
    def __init__(self, graph, calibrated=True):
        self.graph = graph
        self.nodes = {kind: graph.start(kind, airframe="ardrone2") for kind in (Detector, Geometry)}
        self.info = graph.speak(CameraInfo, "camera_info", LATCHED)
        if calibrated:
            self.calibrate(CAMERA)
        self.targets, self.camera = (
            graph.listen(TargetArray, "targets"),
            graph.speak(Image, "image"),
        )
        graph.connected("detector", "geometry")

    def calibrate(self, camera):
        self.info.publish(ros_messages.camera_model(header(0), camera))

    def show(self, index, pixels=None):
        self.camera.publish(picture(index, pixels))
        return self.graph.until(lambda: [x for x in self.targets if x.header == header(index)])[0]

    def jump(self, index, pixels):
        """A stamp that jumps is believed only once the next agrees with it."""
        self.camera.publish(picture(index, pixels))
        return self.show(index + 1, pixels)

    def show_until_found(self, first, pixels=None):
        """Frames from `first` on, since some are lost while a newcomer is discovered."""
        frames, before = iter(range(first, first + 10**4)), len(self.targets)

        def found():
            self.camera.publish(picture(next(frames), pixels))
            self.graph.executor.spin_once(timeout_sec=0.03)
            new = (x for x in self.targets[before:] if stamps([x]) >= stamps([picture(first)]))
            return next((x.targets[0] for x in new if x.targets), None)

        return self.graph.until(found)


def test_a_camera_that_dies_leaves_silence_and_its_old_target_does_not_return_with_it(graph):
    station = Station(graph)
    links = graph.listen(TFMessage, "/tf")
    assert [station.show(index) for index in range(4)][-1].targets
    graph.probe.destroy_publisher(station.camera)
    graph.until(lambda: "a publisher of /uav_detect/image" in graph.status("detector")["message"])
    assert len(station.targets) == 4

    station.camera, sent = graph.speak(Image, "image"), len(links)
    graph.connected("detector")
    assert not station.jump(300, sample_frames()[0] * 0).targets and len(links) == sent
    assert station.show_until_found(302).measured


@pytest.mark.parametrize("kind", [Detector, Geometry])
def test_a_node_that_dies_and_returns_takes_up_the_work(graph, kind):
    station = Station(graph)
    before = station.show_until_found(0)
    graph.stop(station.nodes[kind])
    graph.start(kind, airframe="ardrone2")
    after = station.show_until_found(10**4, cv2.flip(sample_frames()[0], 1))
    assert after.measured and after.position.z == pytest.approx(before.position.z, rel=0.3)
    assert stamps(station.targets) == sorted(set(stamps(station.targets)))


def test_late_and_repeated_stamps_are_dropped_and_a_stuck_clock_is_named(graph):
    station = Station(graph)
    for index in (10, 12):
        station.show(index)
    for dropped, index in enumerate([11, 9] + [12] * 8, 1):
        station.camera.publish(picture(index))
        graph.until(lambda n=dropped: station.nodes[Detector].health.dropped == n)
    station.show(13)
    assert [x.header for x in station.targets] == [header(index) for index in (10, 12, 13)]
    graph.until(lambda: "do not advance" in graph.status("detector")["message"])


def test_a_loop_starts_the_tracks_and_the_statistics_afresh(graph):
    station = Station(graph)
    graph.start(Evaluator)
    statistics = graph.listen(ErrorStatistics, "error/statistics")
    graph.connected("geometry")
    graph.until(lambda: graph.probe.count_subscribers("targets") == 2)
    assert station.show_until_found(100).measured
    assert not station.jump(0, sample_frames()[0] * 0).targets
    graph.until(lambda: statistics and statistics[-1].header == header(1))
    assert statistics[-1].frames == 2


def test_a_flood_of_frames_is_thinned_to_the_newest_and_each_is_answered_once(graph, monkeypatch):
    station = Station(graph)
    node, update = station.nodes[Detector], station.nodes[Detector]._finder.update
    arrived, offer = [], node._worker.offer
    monkeypatch.setattr(node._worker, "offer", lambda x: offer(x) or arrived.append(x))

    def slow(*given):
        """Ten frames arrive for each that is processed."""
        due = min(len(arrived) + 10, 100)
        while len(arrived) < due and not node._worker._stopping:
            time.sleep(0.001)
        return update(*given)

    monkeypatch.setattr(node._finder, "update", slow)
    for index in range(100):
        station.camera.publish(picture(index))
        graph.until(lambda n=index: len(arrived) > n)
    graph.until(lambda: station.targets and station.targets[-1].header == header(99))
    answered = stamps(station.targets)
    assert answered == sorted(set(answered)) and len(answered) <= 22
    assert node.health.dropped == 100 - len(answered)


def test_frames_wait_for_a_late_camera_info_and_its_absence_is_named(graph):
    station = Station(graph, calibrated=False)
    for index in range(3):
        station.camera.publish(picture(index))
        graph.until(lambda n=index: station.nodes[Detector].health.processed > n)
    graph.until(lambda: "/uav_detect/camera_info" in graph.status("geometry")["message"])
    assert not station.targets
    station.calibrate(CAMERA)
    graph.until(lambda: len(station.targets) == 3)
    assert [x.header for x in station.targets] == [header(index) for index in range(3)]


@pytest.mark.parametrize("info_first", [True, False])
def test_a_change_of_resolution_loses_no_frame_and_keeps_the_position(graph, info_first):
    station = Station(graph)
    geometry, large = station.nodes[Geometry], cv2.resize(sample_frames()[0], (1280, 720))
    focal = {"fx": 2 * CAMERA.fx, "fy": 2 * CAMERA.fy}
    centre = {"cx": 2 * CAMERA.cx + 0.5, "cy": 2 * CAMERA.cy + 0.5}
    doubled = replace(CAMERA, width=1280, height=720, **focal, **centre)
    before = [station.show(index) for index in range(4)][-1].targets[0]
    if info_first:
        station.calibrate(doubled)
        graph.until(lambda: geometry._earlier)
    station.show(4)
    station.camera.publish(picture(5, large))
    if not info_first:
        graph.until(lambda: geometry._held)
        station.calibrate(doubled)
    graph.until(lambda: len(station.targets) == 6)
    after = [station.show(index, large) for index in range(6, 10)][-1].targets[0]
    assert ros_messages.xyz(after.position) == pytest.approx(
        ros_messages.xyz(before.position), abs=0.2
    )
    assert not geometry.health.malformed
