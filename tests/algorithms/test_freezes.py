"""A pose that freezes is a gap, and a body that stands still is not."""

import math

import numpy as np
import pytest

from uav_detect.calibrate.flight import Motion
from uav_detect.mocap.rig import LIVE_HORIZON_S, Rig
from uav_detect.settings import Settings
from uav_detect.simulate.flights import MOUNT


def braking(t):
    return -((1 - min(t, 1)) ** 2)


def hovering(t):
    return 0.02 * t + 2e-5 * math.sin(1e4 * t)


def held(course, until):
    return lambda t: course(1 if 1 < t < until else t)


FROZEN = {
    "and returns": held(lambda t: t, 2),
    "to the end": held(lambda t: t, 9),
    "in a slow drift": held(hovering, 2),
    "where every pose is sent twice": lambda t: held(lambda t: t, 2)(round(t * 100) // 2 / 50),
}
STILL = {
    "throughout": lambda t: 0,
    "after braking": braking,
    "between two moves": lambda t: min(t, 1) + 3 * max(t - 2, 0),
    "and is then set elsewhere": lambda t: braking(t) + (t >= 2),
    "before taking off": lambda t: max(t - 2, 0),
    "at each of its places": lambda t: t // 0.7,
    "to the millimetre": lambda t: round(0.002 * t, 3),
}


def rig_along(course, horizon_s=math.inf, body="target"):
    rig = Rig(Settings(camera_mount=MOUNT), horizon_s)
    for tick in range(300):
        for name, x in (("target", 9), ("tracker", 3)):
            pose = (x + course(tick / 100) * (name == body), 0, 1, 0, 0, 0, 1)
            rig.add(name, tick * 10**7, pose, "world")
    return rig


@pytest.mark.parametrize("horizon_s", [math.inf, LIVE_HORIZON_S])
@pytest.mark.parametrize("body", ["target", "tracker"])
@pytest.mark.parametrize("how", [*FROZEN, *STILL])
def test_only_a_freeze_is_a_gap(how, body, horizon_s):
    rig = rig_along((FROZEN | STILL)[how], horizon_s, body)
    known = [rig.truth("optical", round(t * 1e9)) is not None for t in (0.995, 1.035, 1.985, 2.5)]
    assert known == [True, how in STILL, how in STILL, how != "to the end"]
    placed = rig.frame_from_camera("world", "optical", 1_500_000_000) is not None
    assert placed == (how in STILL or body == "target")
    assert Motion(rig.bodies[body], 0).at(np.array([0.5, 1.5]))[2].tolist() == [True, how in STILL]


def test_a_joint_on_tf_may_stop_dead():
    rig = rig_along(STILL["throughout"])
    for tick in range(300):
        rig.tf.add("tracker", "slider", tick * 10**7, (min(tick, 100) / 100, 0, 0, 0, 0, 0, 1))
    assert rig.tf.lookup("tracker", "slider", 2 * 10**9)[0, 3] == 1
