"""What the follower will not move on."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import Point, Twist, TwistStamped
from rclpy.parameter import Parameter
from uav_detect_interfaces.msg import Target, TargetArray
from vision_msgs.msg import Detection2DArray

from graph import detections, header
from samples import exact_box, level
from uav_detect.nodes.follower import Follower
from uav_detect.nodes.geometry import Geometry
from uav_detect.records import Box


@pytest.fixture
def answer(graph, monkeypatch):
    """The command that follows a message. No command is then one for silence."""
    monkeypatch.setattr(Follower, "_stop_if_stale", lambda _: None)
    graph.start(Follower)
    commands = graph.listen(TwistStamped, "cmd_vel")
    return lambda publisher, message: graph.exchange(publisher, message, commands).twist


def ahead(spread=(0.1, 0.1, 0.1), measured=True, z=6.0):
    covariance = np.eye(6)
    covariance[:3, :3] = np.diag(np.square(spread)) if np.ndim(spread) == 1 else spread
    target = Target(
        id=1, measured=measured, position=Point(x=1.0, z=z), covariance=covariance.ravel()
    )
    return TargetArray(main_id=1, targets=[target])


@pytest.mark.parametrize(
    "doubtful",
    [
        ahead(measured=False),
        ahead((0.1, 0.1, 7.0)),
        ahead((0.6, 0.1, 0.1)),
        ahead(np.full((3, 3), 0.4**2)),
        ahead((0.1, 0.1, math.nan)),
        ahead(z=math.inf),
    ],
    ids=["predicted", "depth", "side", "oblique", "no covariance", "no position"],
)
def test_it_stops_at_once_for_a_doubtful_position_and_goes_on_after(graph, answer, doubtful):
    targets = graph.speak(TargetArray, "targets")
    moved = [answer(targets, x) != Twist() for x in (ahead(), doubtful, ahead())]
    assert moved == [True, False, True]


def test_it_says_why_it_stands_still_and_the_limit_is_live(graph, answer):
    targets, far = graph.speak(TargetArray, "targets"), ahead((0.1, 0.1, 0.8))
    assert answer(targets, far) == Twist()
    graph.until(lambda: "uncertain by 0.80 m" in graph.status("follower")["message"])
    graph.nodes[0].set_parameters([Parameter("max_sigma", value=1.0)])
    assert answer(targets, far).linear.x > 0


@pytest.mark.parametrize("airframe", ["ardrone2", "crazyflie2"])
def test_a_spot_of_five_pixels_never_moves_it(graph, answer, airframe):
    graph.start(Geometry, airframe=airframe)
    graph.calibrate()
    boxes = graph.speak(Detection2DArray, "external_detections")
    graph.connected("geometry", "follower")
    for index in range(30):
        assert answer(boxes, detections(header(index), Box(400, 100, 5, 2))) == Twist()


def test_a_coasting_target_does_not_move_it(graph, answer):
    graph.start(Geometry, airframe="ardrone2")
    graph.calibrate()
    boxes, drone = graph.speak(Detection2DArray, "external_detections"), exact_box(level(0, 0, 4))
    graph.connected("geometry", "follower")
    seen = [True] * 8 + [False] * 3 + [True]
    sent = [detections(header(index), *[drone] * x) for index, x in enumerate(seen)]
    assert [answer(boxes, x) != Twist() for x in sent] == seen
