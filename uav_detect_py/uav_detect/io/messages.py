"""Standard ROS messages to our values. These serve rclpy's classes and rosbags' alike."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from uav_detect.errors import InputError
from uav_detect.geometry.camera import Calibration
from uav_detect.io.box_files import MOST_BOXES
from uav_detect.mocap.names import is_output
from uav_detect.mocap.rig import Rig
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings

IMAGE_TYPES = (
    "sensor_msgs/msg/Image",
    "sensor_msgs/msg/CompressedImage",
    "foxglove_msgs/msg/CompressedVideo",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
)
CAMERA_INFO, TF = "sensor_msgs/msg/CameraInfo", "tf2_msgs/msg/TFMessage"
_TRANSPORT = re.compile(r"(?<=.)/(compressed|ffmpeg|foxglove|h264|h265)$")


def stamp_ns(header: Any) -> int:
    return int(header.stamp.sec) * 10**9 + int(header.stamp.nanosec)


def is_rectified(settings: Settings, topic: str) -> bool:
    if settings.image_kind != "auto":
        return settings.image_kind == "rectified"
    return any(word in ("rect", "rectified") for word in topic.replace("/", "_").split("_"))


def base_topic(image_topic: str) -> str:
    """Without the name of its transport."""
    return _TRANSPORT.sub("", image_topic)


def camera_info_topic(image_topic: str) -> str:
    """Where image_transport's convention puts an image topic's calibration."""
    return base_topic(image_topic).rpartition("/")[0] + "/camera_info"


def calibration(info: Any) -> Calibration:
    # ROS 1 spells the matrices in capitals.
    k, d, r, p = (
        tuple(map(float, getattr(info, x if hasattr(info, x) else x.upper()))) for x in "kdrp"
    )
    roi = (info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height)
    return Calibration(
        info.width,
        info.height,
        k,
        d,
        info.distortion_model,
        r,
        p,
        (info.binning_x, info.binning_y),
        roi,
    )


def pose(message: Any) -> tuple[float, ...]:
    """Of any message with a `pose` or a `transform`."""
    if hasattr(message, "transform"):
        p, q = message.transform.translation, message.transform.rotation
    else:
        p, q = message.pose.position, message.pose.orientation
    return p.x, p.y, p.z, q.x, q.y, q.z, q.w


def add_transforms(rig: Rig, transforms: Sequence[Any], received_ns: int | None) -> None:
    """Static ones have no time of receipt. Our own frames, one for every id, would pile up."""
    for link in transforms:
        if not is_output(link.child_frame_id, rig.settings, rig.tf):
            stamp = None if received_ns is None else stamp_ns(link.header) or received_ns
            keep = partial(rig.tf.add, link.header.frame_id, link.child_frame_id, stamp, pose(link))
            if stamp is None or received_ns is None:
                keep()
            else:
                rig.strays.unless_stray(f"{link.child_frame_id} on TF", stamp, received_ns, keep)


def foreign_observations(message: Any, classes: Sequence[str]) -> Iterator[Observation]:
    """Of a vision_msgs Detection2DArray. A detection with no hypothesis has no class."""
    if len(message.detections) > MOST_BOXES:
        raise InputError(
            f"a message has {len(message.detections):,} detections; the limit is {MOST_BOXES:,}"
        )
    wanted = {name.lower() for name in classes}
    for detection in message.detections:
        best = max((x.hypothesis for x in detection.results), key=lambda x: x.score, default=None)
        if wanted and (best is None or best.class_id.lower() not in wanted):
            continue
        bbox = detection.bbox
        box = Box.around(bbox.center.position.x, bbox.center.position.y, bbox.size_x, bbox.size_y)
        score = (best.score if best else 0) or 1.0
        if not (math.isfinite(sum(box) + score) and box.width >= 0 and box.height >= 0):
            raise InputError(f"a detection has the box {tuple(box)} and the score {score}")
        if box.area:
            yield Observation(box, score)
