"""The messages of motion-capture drivers to readings, for rclpy's classes and rosbags' alike."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from uav_detect.io import messages
from uav_detect.mocap.names import mocap_topics, names_a_system
from uav_detect.mocap.reading import UNTURNED, Reading
from uav_detect.settings import Settings

_Entry = tuple[str, tuple[float, ...], bool]
"""A body's name, its pose, and whether that has a rotation."""


def _stamped(topic: str, message: Any) -> Iterator[_Entry]:
    yield topic, messages.pose(message), True


def _with_covariance(topic: str, message: Any) -> Iterator[_Entry]:
    yield topic, messages.pose(message.pose), True


def _position(topic: str, message: Any) -> Iterator[_Entry]:
    """ros2-vicon-receiver before its version 1.0, in millimetres."""
    place = (x / 1e3 for x in (message.x_trans, message.y_trans, message.z_trans))
    yield topic, (*place, message.x_rot, message.y_rot, message.z_rot, message.w), True


def _rigid_bodies(topic: str, message: Any) -> Iterator[_Entry]:
    """MOCAP4ROS2."""
    for body in message.rigidbodies:
        yield body.rigid_body_name, messages.pose(body), True


def _named_poses(topic: str, message: Any) -> Iterator[_Entry]:
    """motion_capture_tracking, whose quaternion is NaN for a body with a single marker."""
    for body in message.poses:
        pose = messages.pose(body)
        turned = not math.isnan(sum(pose[3:]))
        yield body.name, pose if turned else pose[:3] + UNTURNED, turned


_READERS: dict[str, Callable[[str, Any], Iterator[_Entry]]] = {
    "geometry_msgs/msg/TransformStamped": _stamped,
    "geometry_msgs/msg/PoseStamped": _stamped,
    "geometry_msgs/msg/PoseWithCovarianceStamped": _with_covariance,
    "nav_msgs/msg/Odometry": _with_covariance,
    "vicon_receiver/msg/Position": _position,
    "mocap4r2_msgs/msg/RigidBodies": _rigid_bodies,
    "mocap_msgs/msg/RigidBodies": _rigid_bodies,
    "motion_capture_tracking_interfaces/msg/NamedPoseArray": _named_poses,
    "motion_capture_tracking_interfaces/msg/NamedPoseArrayV2": _named_poses,
}
POSE_TYPES = tuple(_READERS)


def is_one_body(kind: str) -> bool:
    """Whether a topic of this type is one body's, and named after it."""
    return _READERS[kind] in (_stamped, _with_covariance, _position)


def is_estimate(kind: str) -> bool:
    """Whether the type is one that filters publish more often than motion capture does."""
    return _READERS[kind] is _with_covariance


def pose_topics(types: Mapping[str, str], settings: Settings) -> list[str]:
    """Of topics and their types, those to take motion capture from."""
    readers = {topic: _READERS[kind] for topic, kind in types.items() if kind in _READERS}
    # Any other pose of the same drones is then their own estimate, or a copy.
    if lists := sorted(topic for topic in readers if not is_one_body(types[topic])):
        return lists + [x for x in (settings.tracker_body, settings.target_body) if x in readers]
    certain = [x for x in readers if readers[x] is _position]
    return mocap_topics(readers, settings, certain, [x for x in readers if is_estimate(types[x])])


def readings(topic: str, kind: str, message: Any, stamp_ns: int) -> list[Reading]:
    world = message.header.frame_id if hasattr(message, "header") else ""
    frame, reader = getattr(message, "child_frame_id", ""), _READERS[kind]
    estimated = is_estimate(kind) and not names_a_system(topic)
    found = [
        Reading(name, stamp_ns, pose, world, frame, has_rotation, estimated)
        for name, pose, has_rotation in reader(topic, message)
    ]
    # Poses from satellites may truly be far from their origin.
    indoors = reader not in (_stamped, _with_covariance) or names_a_system(topic)
    return [x.in_a_room() for x in found] if indoors else found


def own_stamp_ns(message: Any) -> int:
    """Zero where the driver gives none."""
    return messages.stamp_ns(message.header) if hasattr(message, "header") else 0
