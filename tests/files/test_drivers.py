"""One flight, as each motion-capture driver would have put it in a bag."""

import ast
import math
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from recordings import FRAMES, sample_messages, store_with, write_ros2
from samples import ROOT, SAMPLE, write
from uav_detect.errors import InputError
from uav_detect.evaluate.truth import load_truth
from uav_detect.io import messages
from uav_detect.io.bag_writer import header, make, transform
from uav_detect.io.pose_messages import POSE_TYPES
from uav_detect.io.sources import open_source
from uav_detect.settings import Settings

NAMED, RIGID = "motion_capture_tracking_interfaces/msg/NamedPose", "mocap4r2_msgs/msg/RigidBod"
STORE = store_with(
    {
        "vicon_receiver/msg/Position": "".join(
            f"float32 {x}\n"
            for x in ("x_trans", "y_trans", "z_trans", "x_rot", "y_rot", "z_rot", "w")
        )
        + "string segment_name\nstring subject_name\nint32 frame_number\nstring translation_type",
        "mocap4r2_msgs/msg/Marker": "int8 id_type\nint32 marker_index\nstring marker_name\n"
        "geometry_msgs/Point translation",
        f"{RIGID}y": "string rigid_body_name\nMarker[] markers\ngeometry_msgs/Pose pose",
        f"{RIGID}ies": "std_msgs/Header header\nuint32 frame_number\nRigidBody[] rigidbodies",
        NAMED: "string name\ngeometry_msgs/Pose pose",
        f"{NAMED}Array": "std_msgs/Header header\nNamedPose[] poses",
    }
)
ELSEWHERE = (9.0, 9.0, 9.0, 0.0, 0.0, 0.0, 1.0)


def pose(x):
    parts = make("geometry_msgs/Point", *x[:3]), make("geometry_msgs/Quaternion", *x[3:])
    return make("geometry_msgs/Pose", *parts)


def stamped(head, x):
    return make("geometry_msgs/PoseStamped", head, pose(x))


def vrpn(head, bodies):
    return [(f"/vrpn_mocap/{name}/pose", stamped(head, x)) for name, x in bodies.items()]


def unstamped(head, bodies):
    return vrpn(header(0, "world"), bodies)


def old_receiver(head, bodies):
    kind = STORE.types["vicon_receiver/msg/Position"]
    return [
        (f"/vicon/{name}/{name}", kind(*np.multiply(x[:3], 1000), *x[3:], name, name, 1, "Global"))
        for name, x in bodies.items()
    ]


def mocap4ros2(head, bodies):
    each = [STORE.types[f"{RIGID}y"](f"{name}.{name}", [], pose(x)) for name, x in bodies.items()]
    return [("/rigid_bodies", STORE.types[f"{RIGID}ies"](head, 1, each))]


def crazyswarm(head, bodies):
    each = [STORE.types[NAMED](name, pose(x)) for name, x in bodies.items() if any(x)]
    own_estimate = ("/target/pose", stamped(head, ELSEWHERE))
    return [("/poses", STORE.types[f"{NAMED}Array"](head, each)), own_estimate]


def single_marker(head, bodies):
    target = bodies["target"]
    return crazyswarm(
        head, bodies | {"target": target[:3] + (math.nan,) * 4} if any(target) else bodies
    )


def tf_alone(head, bodies):
    links = [transform(head, f"vicon/{name}/{name}", x) for name, x in bodies.items()]
    links += [transform(replace(head, frame_id="odom"), x, ELSEWHERE) for x in "abc"]
    return [("/tf", make("tf2_msgs/TFMessage", links)), ("/mavros/pose", stamped(head, ELSEWHERE))]


def flight(folder, driver, storage="mcap"):
    """The target is hidden for 0.2 s."""
    ticks, entries = defaultdict(dict), []
    for topic, received_ns, message in sample_messages():
        if topic.startswith("/vicon"):
            ticks[messages.stamp_ns(message.header)][topic.split("/")[2]] = messages.pose(message)
        else:
            entries.append((topic, received_ns, message))
    for tick, (stamp_ns, bodies) in enumerate(ticks.items()):
        bodies |= {"target": (0.0,) * 7} if 25 <= tick < 45 else {}
        sent = driver(header(stamp_ns, "vicon/world"), bodies)
        entries += [(topic, stamp_ns, message) for topic, message in sent]
    return write_ros2(folder / "bag", sorted(entries, key=lambda x: x[1]), storage, store=STORE)


def positions(path, file=None):
    with open_source(str(path)) as source:
        truth = load_truth(source, file, Settings())
        found = [truth.at(shot) for shot, _ in zip(source.shots, range(FRAMES), strict=False)]
        return np.array([np.full(3, np.nan) if x is None else x[:3, 3] for x in found])


def assert_same_flight(found):
    hidden = np.isnan(found[:, 0])
    assert 6 <= hidden.sum() <= 7 and not hidden[0] and not hidden[-1]
    assert found[~hidden] == pytest.approx(positions(SAMPLE)[~hidden], abs=1e-5)


@pytest.mark.parametrize(
    "driver", [vrpn, unstamped, old_receiver, mocap4ros2, crazyswarm, single_marker, tf_alone]
)
def test_each_driver_gives_the_same_truth_and_a_gap_for_a_hidden_body(tmp_path, driver):
    assert_same_flight(positions(flight(tmp_path, driver)))


@pytest.mark.parametrize("driver", [old_receiver, mocap4ros2, crazyswarm])
def test_a_drivers_type_is_known_where_the_bag_does_not_define_it(tmp_path, driver):
    bag = flight(tmp_path, driver, "sqlite3")
    with closing(sqlite3.connect(bag / "bag.db3")) as database:
        database.executescript("DROP TABLE message_definitions")
    assert_same_flight(positions(bag))


def test_millimetres_in_a_type_that_should_have_metres_are_refused(tmp_path):
    def careless(head, bodies):
        return vrpn(head, {k: (*np.multiply(x[:3], 1000), *x[3:]) for k, x in bodies.items()})

    with pytest.raises(InputError, match="metres, not millimetres"):
        positions(flight(tmp_path, careless))


def test_a_trajectory_of_the_target_goes_with_the_bags_poses_of_the_tracker(tmp_path):
    lines = []

    def halved(head, bodies):
        lines.append(" ".join(map(str, (messages.stamp_ns(head) / 1e9, *bodies["target"]))))
        return vrpn(head, bodies | {"target": ELSEWHERE})

    bag = flight(tmp_path, halved)
    assert_same_flight(positions(bag, write(tmp_path / "target.txt", "\n".join(lines))))


def test_the_recorder_takes_every_type_that_is_read():
    code = ast.parse((ROOT / "uav_detect_launch/uav_detect_launch/stack.py").read_text())
    assert set(POSE_TYPES) <= {x.value for x in ast.walk(code) if isinstance(x, ast.Constant)}
