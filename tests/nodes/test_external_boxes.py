"""Someone else's detector, as the geometry node takes it."""

import pytest
from uav_detect_interfaces.msg import ObservationArray, TargetArray
from vision_msgs.msg import Detection2DArray

from graph import detections, header
from samples import exact_box, level
from uav_detect.io import ros_messages
from uav_detect.nodes.geometry import Geometry
from uav_detect.records import Observation

LEFT, RIGHT = exact_box(level(-0.8, 0, 3, 0.3)), exact_box(level(0.8, 0, 3, 0.3))


@pytest.fixture
def station(graph):
    node = graph.start(Geometry, airframe="ardrone2")
    graph.calibrate()
    boxes = graph.speak(Detection2DArray, "external_detections")
    targets = graph.listen(TargetArray, "targets")
    graph.connected("geometry")
    return node, boxes, targets


def ours(index, score=0.9):
    seen = ros_messages.observation_message(Observation(RIGHT, score, 1))
    return ObservationArray(
        header=header(index), image_width=640, image_height=360, detector="net", observations=[seen]
    )


def test_scores_in_per_cent_are_read_so(graph, station):
    _, boxes, targets = station
    for index in range(5):
        message = detections(header(index), LEFT, score=90.0)
        message.detections += detections(header(index), RIGHT, score=0.9).detections
        (target,) = graph.exchange(boxes, message, targets).targets
        assert target.observation.score == pytest.approx(0.9) and target.position.x < 0
    graph.until(lambda: "per cent" in graph.status("geometry").get("doubt: scores", ""))


@pytest.mark.parametrize("score", [-2.5, 255.0])
def test_a_score_on_no_known_scale_is_named_and_the_track_goes_on(graph, station, score):
    _, boxes, targets = station
    graph.exchange(boxes, detections(header(0), LEFT), targets)
    boxes.publish(detections(header(1), LEFT, score=score))
    graph.until(lambda: f"the score {score:g}" in graph.status("geometry")["message"])
    assert graph.exchange(boxes, detections(header(2), LEFT), targets).main_id == 1
    assert [x.header for x in targets] == [header(0), header(2)]


def test_a_camera_info_of_another_frame_is_doubted(graph, station):
    graph.exchange(station[1], detections(header(0, "bottom_camera"), LEFT), station[2])
    graph.until(lambda: "bottom_camera" in graph.status("geometry").get("doubt: camera_info", ""))


def test_an_observations_score_is_checked_too(graph, station):
    own = graph.speak(ObservationArray, "observations")
    own.publish(ours(0, 90.0))
    graph.until(lambda: "must be 0 to 1" in graph.status("geometry")["message"])
    assert graph.exchange(own, ours(1), station[2]).header == header(1)


def test_our_detector_gives_way_for_as_long_as_the_other_is_there(graph, station, monkeypatch):
    node, boxes, targets = station
    own, complaints = graph.speak(ObservationArray, "observations"), []
    monkeypatch.setattr(node, "complain", complaints.append)
    assert graph.exchange(own, ours(0), targets).targets[0].position.x > 0
    for index in range(1, 6):
        (target,) = graph.exchange(boxes, detections(header(2 * index), LEFT), targets).targets
        assert target.measured and target.position.x == pytest.approx(-0.8, abs=0.1)
        assert "is ignored" in graph.exchange(own, ours(2 * index + 1), complaints)
    assert len(targets) == 6

    graph.probe.destroy_publisher(boxes)
    graph.until(lambda: not node._foreign.connected)
    (target,) = graph.exchange(own, ours(12), targets).targets
    assert target.measured and target.position.x == pytest.approx(0.8, abs=0.1)
