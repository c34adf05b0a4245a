"""One flight, as other labs' drivers, axes, names and cameras would have recorded it."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import yaml

from recordings import write_ros1, write_ros2
from rigs import IMAGES, INFO, PATH, entries, evaluated, exact_boxes, moved, vicon
from samples import EPOCH_NS, boxes_text, write
from uav_detect.geometry import poses
from uav_detect.io.bag_writer import header, make, transform
from uav_detect.io.bags import Bag
from uav_detect.io.messages import stamp_ns
from uav_detect.io.pose_messages import pose_topics
from uav_detect.mocap.rig import Rig
from uav_detect.settings import Settings

Y_UP = poses.matrix((0, 0, 0, -1, 0, 0, 1))
Z_DOWN = poses.matrix((0, 0, 0, 1, 0, 0, 0))
ROBOTS = {"tracker": "Robot_1", "target": "Robot_2"}


def plain(x):
    parts = make("geometry_msgs/Point", *x[:3]), make("geometry_msgs/Quaternion", *x[3:])
    return make("geometry_msgs/Pose", *parts)


def uncertain(x):
    return make("geometry_msgs/PoseWithCovariance", plain(x), np.zeros(36))


def odometry(head, frame, x):
    still = make("geometry_msgs/Twist", *[make("geometry_msgs/Vector3", 0, 0, 0)] * 2)
    twist = make("geometry_msgs/TwistWithCovariance", still, np.zeros(36))
    return make("nav_msgs/Odometry", head, frame, uncertain(x), twist)


def optitrack(prefix):
    return lambda head, name, x: [
        (f"{prefix}/{ROBOTS[name]}/pose", make("geometry_msgs/PoseStamped", head, plain(x))),
        ("/tf", make("tf2_msgs/TFMessage", [transform(head, f"{ROBOTS[name]}/base_link", x)])),
    ]


def with_odometry(driver):
    elsewhere = (9, 9, 9, 0, 0, 0, 1)
    return lambda head, name, x: [
        *driver(head, name, x),
        (f"/{name}/odom", odometry(head, "base_link", elsewhere)),
    ]


DRIVERS = {
    "odometry": (
        lambda h, name, x: [(f"/mocap/{name}/odom", odometry(h, "base_link", x))],
        "tracker",
    ),
    "covariance": (
        lambda h, name, x: [
            (
                f"/mocap/{name}/pose",
                make("geometry_msgs/PoseWithCovarianceStamped", h, uncertain(x)),
            )
        ],
        "tracker",
    ),
    "optitrack": (optitrack(""), "Robot_1/base_link"),
    "optitrack's node": (optitrack("/mocap_node"), "Robot_1/base_link"),
    "vicon and odometry": (with_odometry(vicon), "vicon/tracker/tracker"),
    "tf and odometry": (
        with_odometry(
            lambda h, name, x: [("/tf", make("tf2_msgs/TFMessage", [transform(h, name, x)]))]
        ),
        "tracker",
    ),
}


@pytest.fixture
def usual(cli, tmp_path):
    return lambda *options: evaluated(cli, tmp_path / "usual", entries(), *options)


@pytest.mark.parametrize("name", DRIVERS)
def test_each_driver_gives_the_same_figures(cli, tmp_path, usual, name):
    driver, parent = DRIVERS[name]
    found = evaluated(cli, tmp_path, entries(driver, parent=parent))
    assert found["rms"] == pytest.approx(usual()["rms"]) and found["notes"] == []


def test_odometry_that_is_all_there_is_is_used_and_doubted(cli, tmp_path, usual):
    def simulator(head, name, x):
        return [(f"/{name}/odom", odometry(head, name, x))]

    found = evaluated(cli, tmp_path, entries(simulator, parent="tracker"))
    assert found["rms"] == pytest.approx(usual()["rms"]) and "own odometry" in found["notes"][0]


def test_our_own_odometry_is_never_truth():
    types = {"/uav_detect/target/odometry": "nav_msgs/msg/Odometry"}
    types["/initialpose"] = "geometry_msgs/msg/PoseWithCovarianceStamped"
    assert pose_topics(types, Settings(target_body="target")) == []


@pytest.mark.parametrize("name", ["vicon and odometry", "tf and odometry"])
@pytest.mark.parametrize("shift_s", [-0.999, 3600])
def test_a_pose_with_a_stray_stamp_is_left_out(cli, tmp_path, usual, name, shift_s):
    driver, parent = DRIVERS[name]

    def straying(head, body, x):
        # Sent back, it would be the pose just before a frame.
        if body == "target" and stamp_ns(head) == EPOCH_NS + 1_510_000_000:
            head = header(stamp_ns(head) + round(shift_s * 1e9), "world")
        return driver(head, body, x)

    options = ("--time-offset", -0.008)
    found = evaluated(cli, tmp_path, entries(straying, parent=parent), *options)
    assert found["rms"] == pytest.approx(usual(*options)["rms"], abs=1e-4)
    assert "out of line" in found["notes"][0]


def test_a_frozen_pose_is_scored_and_labelled_as_a_gap_is(cli, tmp_path):
    def freezing(time_s):
        return PATH.world_from_target(0.5 if 0.5 < time_s < 1.3 else time_s)

    def hidden(time_s):
        return None if 0.5 < time_s < 1.3 else PATH.world_from_target(time_s)

    frozen, gap = (
        evaluated(cli, tmp_path / x.__name__, entries(bodies={"target": x}))
        for x in (freezing, hidden)
    )
    assert frozen["rms"] == gap["rms"] and frozen["frames_scored"] == 30
    assert "target freezes" in frozen["notes"][0]
    said = cli(
        "label", tmp_path / "freezing/bag", "--airframe", "ardrone2", "--out", tmp_path / "o"
    )
    assert "Labelled 30 frames" in said.out


@pytest.mark.parametrize(("axes", "name"), [(Y_UP, "y up"), (Z_DOWN, "z down")])
def test_a_world_that_is_not_z_up_gives_the_same_figures(cli, tmp_path, usual, axes, name):
    options = ("--world-frame", "world", "--camera-mount")
    mounts = [poses.inverse(PATH.world_from_tracker(0)) @ PATH.world_from_camera(0)]
    mounts = [",".join(map(str, poses.numbers(x @ mounts[0]))) for x in (np.eye(4), axes)]
    found = evaluated(cli, tmp_path, entries(axes=axes), *options, mounts[1])
    assert found["rms"] == pytest.approx(usual(*options, mounts[0])["rms"], abs=1e-4)
    assert found["boxes"]["f_score"] == 1 and f"has {name}" in found["notes"][1]
    assert f"has {name}" in cli("doctor", tmp_path / "bag").err


def test_calibrating_finds_the_same_up_in_a_y_up_world(cli, tmp_path):
    bag = write_ros2(tmp_path / "bag", entries(axes=Y_UP, seconds=10))
    boxes = write(tmp_path / "det.txt", boxes_text(dict(list(exact_boxes(10).items())[::5])))
    cli("calibrate", bag, "--boxes", boxes, "--airframe", "ardrone2", "--out", tmp_path / "o")
    found = yaml.safe_load((tmp_path / "o/params.yaml").read_text())["/**"]["ros__parameters"]
    assert found["camera_up"] == pytest.approx((0, -1, 0), abs=0.1)
    assert poses.matrix(found["target_offset"])[:3, 2] == pytest.approx((0, 1, 0), abs=0.1)


@pytest.mark.parametrize("turn", [(1, 0, 0, 0), (1, 0, 1, 0), (1, 1, 1, 1), (-1, 1, -1, 1)])
def test_a_camera_that_is_not_upright_leaves_a_z_up_world_alone(turn):
    """It looks at the floor, lies on its side, hangs upside down, or is upright."""
    camera = (0, 0, 3, *np.divide(turn, np.linalg.norm(turn)))
    rig = Rig(Settings(camera_pose=camera))
    for tick in range(200):
        rig.add("drone", tick * 10**7, (1, 0, 1, 0, 0, np.sin(tick / 200), np.cos(tick / 200)))
    assert (poses.matrix(camera) @ rig.truth("", 10**9))[:3, 2] == pytest.approx((0, 0, 1))


@pytest.mark.parametrize(
    ("topic", "frame", "fits"),
    [
        ("/drone/bottom/camera_info", "bottom", False),
        ("/drone/bottom/camera_info", "optical", False),
        ("/drone/bottom/camera_info", "", False),
        ("/camera_info", "bottom", False),
        ("/camera_info", "optical", True),
        ("/drone/camera_info", "", True),
    ],
)
def test_a_camera_info_elsewhere_must_be_this_cameras(cli, tmp_path, topic, frame, fits):
    bag = moved(entries(), INFO, topic, frame)
    evaluated(cli, tmp_path, bag, fails=None if fits else "no camera_info")
    assert ("calibration: MISSING" in cli("doctor", tmp_path / "bag").out) != fits


def test_a_camera_info_beside_the_images_with_another_frame_is_doubted(cli, tmp_path):
    found = evaluated(cli, tmp_path, moved(entries(), INFO, INFO, "bottom"))
    assert "is of the frame bottom" in found["notes"][0]


@pytest.mark.parametrize(
    ("streams", "images", "info"),
    [
        (("color", "depth", "infra1", "infra2"), "/camera/{}/image_raw", "/camera/{}/camera_info"),
        (("rgb", "depth", "ir"), "/k4a/{}/image_raw", "/k4a/{}/camera_info"),
        (
            ("Color_0", "Depth_0", "Infrared_1"),
            "/device_0/{}/image/data",
            "/device_0/{}/info/camera_info",
        ),
    ],
)
def test_of_a_depth_camera_the_colour_images_are_taken(cli, tmp_path, usual, streams, images, info):
    found = [x for x in entries() if x[0] not in (IMAGES, INFO)]
    for stream in streams:
        for topic, received_ns, message in entries():
            if topic == INFO:
                k = message.k * (1 if stream == streams[0] else 2)
                message = replace(message, k=k, distortion_model="Brown Conrady")
            if topic in (IMAGES, INFO):
                found.append(
                    ((info if topic == INFO else images).format(stream), received_ns, message)
                )
    bag = write_ros1(tmp_path / "a.bag", sorted(found, key=lambda x: x[1]))
    scored = evaluated(cli, tmp_path, bag)
    assert scored["rms"] == pytest.approx(usual()["rms"])
    assert scored["said"].count(images.format(streams[0])) == 1


def test_one_cameras_transports_are_one_camera(tmp_path):
    copies = [("/drone/front/image_raw/ffmpeg", *x[1:]) for x in entries() if x[0] == IMAGES]
    with closing(Bag(write_ros2(tmp_path / "bag", entries() + copies))) as bag:
        assert bag.image_topic() == IMAGES and bag.info_topic(copies[0][0]) == INFO
