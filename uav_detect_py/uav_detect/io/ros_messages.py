"""Our values to and from the messages that the nodes publish. Needs a built workspace."""

import array
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, TransformStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header
from uav_detect_interfaces import msg
from vision_msgs.msg import (
    Detection2D,
    Detection2DArray,
    Detection3D,
    Detection3DArray,
    ObjectHypothesisWithPose,
)

from uav_detect.errors import InputError
from uav_detect.frame import Image
from uav_detect.geometry import poses
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.camera import Camera
from uav_detect.records import Appearance, Array, Box, Observation, Target

_UNTURNED = (0.0, 0.0, 0.0, 1.0)
_UNKNOWN = 1e6
"""The variance of what is not estimated."""
_ROUNDING = 1e-3


def time(stamp_ns: int) -> Time:
    return Time(sec=stamp_ns // 10**9, nanosec=stamp_ns % 10**9)


def header(stamp_ns: int, frame: str) -> Header:
    return Header(stamp=time(stamp_ns), frame_id=frame)


def set_xyz(field: Any, values: Sequence[float] | Array) -> None:
    field.x, field.y, field.z = map(float, values)


def xyz(field: Any) -> Array:
    return np.array([field.x, field.y, field.z])


def _set_quaternion(field: Any, values: Sequence[float]) -> None:
    field.x, field.y, field.z, field.w = values


def set_pose(field: Any, pose: Sequence[float]) -> None:
    set_xyz(field.position, pose[:3])
    _set_quaternion(field.orientation, pose[3:])


def pose_of(target: Target) -> tuple[float, ...]:
    """With no attitude, a target's axes are the optical frame's."""
    turn = _UNTURNED if target.orientation is None else poses.quaternion(target.orientation)
    return (*target.position.tolist(), *turn)


def transform(head: Header, child: str, pose: Sequence[float]) -> TransformStamped:
    message = TransformStamped(header=head, child_frame_id=child)
    set_xyz(message.transform.translation, pose[:3])
    _set_quaternion(message.transform.rotation, pose[3:])
    return message


def pose_stamped(head: Header, pose: Sequence[float]) -> PoseStamped:
    message = PoseStamped(header=head)
    set_pose(message.pose, pose)
    return message


def observation_message(seen: Observation) -> msg.Observation:
    left, top, width, height = map(float, seen.box)
    return msg.Observation(
        id=seen.id,
        score=float(seen.score),
        measured=seen.measured,
        left=left,
        top=top,
        width=width,
        height=height,
        box_sigma=seen.box_sigma,
        appearance=array.array("d", seen.appearance or ()),
    )


def observation(message: msg.Observation) -> Observation:
    box = Box(message.left, message.top, message.width, message.height)
    look = message.appearance.tolist()
    if not math.isfinite(sum(box) + sum(look)) or len(look) not in (0, len(Appearance._fields)):
        raise InputError(
            f"an observation has the box {tuple(box)} and {len(look)} values of appearance"
        )
    if not (0 <= message.score <= 1 and 0 <= message.box_sigma < math.inf):
        raise InputError(
            f"an observation has the score {message.score:g}, which must be 0 to 1, and the "
            f"box_sigma {message.box_sigma:g}"
        )
    appearance = Appearance(*look) if look else None
    return Observation(
        box, message.score, message.id, message.measured, appearance, message.box_sigma
    )


def score_scale(message: Detection2DArray) -> float:
    """The score of a sure detection: 1, or 100 where the message's scores are per cent."""
    scores = [x.hypothesis.score for entry in message.detections for x in entry.results]
    for score in scores:
        if not 0 <= score <= 100:
            raise InputError(f"a detection has the score {score:g}; scores are 0 to 1, or per cent")
    return 100.0 if max(scores, default=0) > 1 + _ROUNDING else 1.0


def targets_message(head: Header, targets: Sequence[Target]) -> msg.TargetArray:
    message = msg.TargetArray(
        header=head, main_id=next((x.observation.id for x in targets if x.main), 0)
    )
    for found in targets:
        entry = msg.Target(
            id=found.observation.id,
            measured=found.measured,
            covariance=found.covariance.ravel(),
            has_orientation=found.orientation is not None,
            observation=observation_message(found.observation),
        )
        set_xyz(entry.position, found.position)
        set_xyz(entry.velocity, found.velocity)
        _set_quaternion(entry.orientation, pose_of(found)[3:])
        message.targets.append(entry)
    return message


def main_target(message: msg.TargetArray) -> Target | None:
    entry = next((x for x in message.targets if x.id == message.main_id), None)
    if entry is None:
        return None
    position, covariance = xyz(entry.position), np.reshape(entry.covariance, (6, 6))
    if not math.isfinite(position.sum() + covariance.sum()):
        raise InputError(f"a target has the position {position.tolist()}, or no finite covariance")
    return Target(
        observation(entry.observation),
        position,
        xyz(entry.velocity),
        covariance,
        entry.measured,
        True,
    )


def _pose_covariance(target: Target) -> Array:
    covariance, look = np.eye(6) * _UNKNOWN, target.observation.appearance
    covariance[:3, :3] = target.covariance[:3, :3]
    if target.orientation is not None and look:
        spread = np.square([look.up_sigma, look.up_sigma, look.yaw_sigma])
        covariance[3:, 3:] = (target.orientation * spread) @ target.orientation.T
    return covariance.ravel()


def odometry(head: Header, child: str, target: Target) -> Odometry:
    message = Odometry(header=head, child_frame_id=child)
    set_pose(message.pose.pose, pose_of(target))
    message.pose.covariance = _pose_covariance(target)
    axes = np.eye(3) if target.orientation is None else target.orientation
    covariance = np.eye(6) * _UNKNOWN
    covariance[:3, :3] = axes.T @ target.covariance[3:, 3:] @ axes
    set_xyz(message.twist.twist.linear, target.velocity @ axes)
    message.twist.covariance = covariance.ravel()
    return message


def _hypothesis(seen: Observation) -> ObjectHypothesisWithPose:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = "drone", float(seen.score)
    return result


def detections(head: Header, observations: Sequence[Observation]) -> Detection2DArray:
    """Predictions are left out: the type cannot mark them."""
    message = Detection2DArray(header=head)
    for seen in (x for x in observations if x.measured):
        entry = Detection2D(header=head, id=str(seen.id), results=[_hypothesis(seen)])
        entry.bbox.center.position.x, entry.bbox.center.position.y = seen.box.centre
        entry.bbox.size_x, entry.bbox.size_y = float(seen.box.width), float(seen.box.height)
        message.detections.append(entry)
    return message


def detections_3d(head: Header, targets: Sequence[Target], airframe: Airframe) -> Detection3DArray:
    message = Detection3DArray(header=head)
    for target in targets:
        result, pose = _hypothesis(target.observation), pose_of(target)
        set_pose(result.pose.pose, pose)
        result.pose.covariance = _pose_covariance(target)
        entry = Detection3D(header=head, id=str(target.observation.id), results=[result])
        set_pose(entry.bbox.center, pose)
        in_optical_axes = (airframe.width, airframe.height, airframe.length)
        in_own_axes = (airframe.length, airframe.width, airframe.height)
        set_xyz(entry.bbox.size, in_optical_axes if target.orientation is None else in_own_axes)
        message.detections.append(entry)
    return message


def camera_model(head: Header, camera: Camera) -> CameraInfo:
    """The lens in use, whose K and D describe the images as they are, raw or rectified."""
    return CameraInfo(
        header=head,
        width=camera.width,
        height=camera.height,
        distortion_model=camera.model,
        d=list(camera.distortion),
        k=camera.matrix.ravel(),
        r=np.array(camera.rectification or np.eye(3).ravel()),
        p=np.column_stack([camera.matrix, np.zeros(3)]).ravel(),
    )


def image(head: Header, pixels: Image) -> ImageMessage:
    rows, columns = pixels.shape[:2]
    # Given anything but an array.array, the message checks its bytes one by one.
    data = array.array("B", pixels.tobytes())
    return ImageMessage(
        header=head, height=rows, width=columns, encoding="bgr8", step=3 * columns, data=data
    )


def position_error(head: Header, error: Array, measured: bool) -> msg.PositionError:
    message = msg.PositionError(header=head, distance=math.hypot(*error), measured=measured)
    set_xyz(message.error, error)
    return message


def error_statistics(
    head: Header, metrics: dict[str, Any], latency_s: float
) -> msg.ErrorStatistics:
    def known(value: float | None) -> float:
        return math.nan if value is None else value

    *rms, mean, distance = map(known, metrics["rms"].values())
    message = msg.ErrorStatistics(
        header=head,
        frames=metrics["frames"],
        frames_in_view=metrics["frames_in_view"],
        frames_scored=metrics["frames_scored"],
        capture_rate=known(metrics["capture_rate"]),
        rms_mean=mean,
        rms_distance=distance,
        coverage_95=known(metrics["coverage_95"]),
        latency=latency_s,
    )
    set_xyz(message.rms, rms)
    set_xyz(message.bias, [known(value) for value in metrics["bias"].values()])
    return message
