import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from uav_detect.errors import InputError
from uav_detect.geometry import poses
from uav_detect.geometry.history import PoseSeries
from uav_detect.geometry.stored_series import PoseStore, StoredSeries
from uav_detect.mocap.names import is_output, mocap_topics
from uav_detect.mocap.rig import Rig
from uav_detect.settings import Settings
from uav_detect.simulate.flights import MOUNT

MS = 10**6
LEFT = (0, 0, math.sqrt(0.5), math.sqrt(0.5))


def at(x, y=0.0, z=0.0, turn=(0, 0, 0, 1)):
    return (x, y, z, *turn)


@given(st.integers(0, 10**6), st.integers(0, 10))
def test_interpolation_agrees_with_scipy(seed, ms):
    turns, series = Rotation.random(2, random_state=seed), PoseSeries(0.1)
    for index, turn in enumerate(turns.as_quat()):
        series.add(index * 10 * MS, at(index, turn=turn))
    pose = series.at(ms * MS)
    assert pose[:3, :3] == pytest.approx(Slerp([0, 10], turns)(ms).as_matrix(), abs=1e-9)
    assert pose[0, 3] == pytest.approx(ms / 10)
    assert poses.matrix(poses.numbers(pose)) @ poses.inverse(pose) == pytest.approx(
        np.eye(4), abs=1e-4
    )


@pytest.mark.parametrize("hidden", [(0.0,) * 7, at(1, turn=(math.nan,) * 4), at(math.inf)])
def test_what_drivers_send_of_a_hidden_body_is_a_gap(hidden):
    rig = Rig(Settings())
    for ms in range(0, 300, 10):
        rig.add("target", ms * MS, hidden if 50 < ms < 250 else at(2))
    series = rig.bodies["target"]
    assert series.at(45 * MS)[0, 3] == pytest.approx(2)
    assert [series.at(ms * MS) for ms in (-1, 150, 291)] == [None] * 3


def test_a_live_series_forgets_the_distant_past_and_restarts_with_a_loop():
    series = PoseSeries(0.1, horizon_s=1)
    for ms in range(0, 10_000, 10):
        series.add(ms * MS, at(1))
    assert len(series.stamps_ns) <= 202
    series.add(0, at(1))
    assert list(series.stamps_ns) == [0]


def rig_of(bodies, mount_on=None, **settings):
    rig = Rig(Settings(**settings))
    for name, pose in bodies.items():
        for ms in (0, 10):
            rig.add(name, ms * MS, pose, "world")
    if mount_on:
        rig.tf.add(mount_on, "camera_link", None, at(0.191))
        rig.tf.add("camera_link", "optical", None, at(0, turn=MOUNT[3:]))
    return rig


@pytest.mark.parametrize(
    ("tracker", "mount_on", "settings"),
    [
        ("/vicon/chaser/chaser", "vicon/chaser/chaser", {}),
        ("/vrpn_mocap/chaser/pose", "chaser", {}),
        ("/vicon/Tracker/Tracker", None, {"camera_mount": MOUNT}),
        ("/vicon/a/a", None, {"camera_mount": MOUNT, "tracker_body": "a"}),
    ],
)
def test_truth_uses_the_trackers_full_pose_and_the_mount(tracker, mount_on, settings):
    rig = rig_of(
        {tracker: at(1, 1, 1, LEFT), "/vicon/prey/prey": at(1.5, 4, 1.2)}, mount_on, **settings
    )
    assert rig.truth("optical", 5 * MS)[:3, 3] == pytest.approx((0.5, -0.2, 3 - 0.191))


def test_a_fixed_camera_is_placed_by_a_setting_or_by_tf():
    by_setting = rig_of({"drone": at(3, 1)}, camera_pose=MOUNT)
    by_tf = rig_of({"drone": at(3, 1)}, "world")
    for rig in (by_setting, by_tf):
        assert rig.truth("optical", 0)[:3, 3] == pytest.approx((-1, 0, 3 - 0.191))


def test_the_time_offset_and_target_offset_are_applied():
    rig = rig_of(
        {"drone": at(3, turn=LEFT)}, camera_pose=MOUNT, time_offset=-0.2, target_offset=at(0.1)
    )
    assert rig.truth("optical", 5 * MS) is None
    assert rig.truth("optical", 205 * MS)[0, 3] == pytest.approx(-0.1)


@pytest.mark.parametrize(
    ("bodies", "complaint"),
    [
        (["tracker", "a", "b"], "--target-body"),
        (["tracker", "a"], "camera_mount"),
        (["a"], "camera_pose"),
        (["tracker"], "no motion capture of a target"),
    ],
)
def test_an_incomplete_rig_says_what_it_lacks(bodies, complaint):
    with pytest.raises(InputError, match=complaint):
        rig_of(dict.fromkeys(bodies, at(1))).truth("optical", 0)


def test_a_body_that_snaps_to_the_origin_is_hidden_but_one_may_stand_there():
    rig = Rig(Settings())
    for ms in range(0, 900, 10):
        rig.add("target", ms * MS, at(2) if 200 <= ms < 400 or ms > 700 else at(0))
        rig.add("tracker", ms * MS, at(0))
    seen = [[x.at(ms * MS) is not None for ms in (100, 300, 500, 800)] for x in rig.bodies.values()]
    assert seen == [[False, True, False, True], [True] * 4]


def test_a_position_with_no_rotation_serves_for_the_target_and_not_for_the_tracker():
    rig = rig_of({"tracker": at(0, 0, 1)}, camera_mount=MOUNT, target_offset=at(0.1))
    rig.add("target", 0, at(3.191, 0, 1), has_rotation=False)
    assert rig.truth("optical", 0) == pytest.approx(poses.matrix(at(0, 0, 3)))
    rig.forget("tracker")
    rig.add("tracker", 0, at(0, 0, 1), has_rotation=False)
    with pytest.raises(InputError, match="rotation is not measured"):
        rig.truth("optical", 0)


def test_a_mount_repeated_on_tf_once_a_second_is_static():
    rig = rig_of({"tracker": at(0, 0, 1), "target": at(3.191, 0, 1)})
    for second in (1, 2):
        rig.tf.add("tracker", "optical", second * 1000 * MS, MOUNT)
    assert rig.truth("optical", 5 * MS)[:3, 3] == pytest.approx((0, 0, 3))


@given(st.lists(st.integers(0, 60), max_size=30), st.integers(-5, 650))
def test_poses_kept_on_disk_give_what_those_in_memory_do(ticks, ms):
    both = PoseSeries(0.1), StoredSeries(0.1, PoseStore())
    for index, tick in enumerate(ticks):
        assert all(x.add(tick * 10 * MS, at(index, turn=LEFT)) for x in both)
    memory, disk = (
        (np.array(x.at(ms * MS)).tolist(), x.table().tolist(), list(x.stamps_ns), x.latest_ns)
        for x in both
    )
    assert memory == disk


def test_a_drones_own_estimate_never_stands_in_for_its_motion_capture():
    assert mocap_topics(["/cf1/pose", "/vicon/cf1/cf1"], Settings(target_body="cf1")) == [
        "/vicon/cf1/cf1"
    ]


def test_there_is_a_limit_to_the_bodies():
    with pytest.raises(InputError, match="limit of 256"):
        rig_of({f"body{index}": at(1) for index in range(257)})


def test_other_poses_in_the_graph_are_not_taken_for_motion_capture():
    topics = [
        "/vicon/a/a",
        "/vicon/a/a/pose",
        "/vicon/b/b",
        "/mavros/local_position/pose",
        "/x/ground_truth",
    ]
    assert mocap_topics(topics, Settings()) == ["/vicon/a/a", "/vicon/b/b"]


def test_our_frames_are_told_from_a_body_called_target():
    ours, theirs = (
        ["uav_detect/target", "left/target_3", "a/b/target_truth"],
        ["target", "vicon/target/target", "target/target", "lab/target"],
    )
    known = {"left/camera_axes"}
    assert [is_output(x, Settings(), known) for x in ours + theirs] == [True] * 3 + [False] * 4
