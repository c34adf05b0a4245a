"""Writes a camera and its motion capture as a ROS 2 bag, with no ROS installed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from uav_detect.geometry.camera import Calibration
from uav_detect.records import Array

_STORE = get_typestore(Stores.ROS2_JAZZY)
_FOREVER = QosTime(9223372036, 854775807)


def make(kind: str, *fields: Any, **named: Any) -> Any:
    """A message, given its type as `std_msgs/Header`."""
    return _STORE.types[kind.replace("/", "/msg/")](*fields, **named)


def header(stamp_ns: int, frame: str) -> Any:
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp_ns, 10**9)), frame)


def transform(head: Any, child: str, pose: Sequence[float]) -> Any:
    parts = make("geometry_msgs/Vector3", *pose[:3]), make("geometry_msgs/Quaternion", *pose[3:])
    return make(
        "geometry_msgs/TransformStamped", head, child, make("geometry_msgs/Transform", *parts)
    )


def camera_info(head: Any, lens: Calibration) -> Any:
    d, k, r, p = (
        np.array(x, float)
        for x in (lens.d, lens.k, lens.r or np.eye(3).ravel(), lens.p or np.zeros(12))
    )
    roi = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    return make(
        "sensor_msgs/CameraInfo", head, lens.height, lens.width, lens.model, d, k, r, p, 0, 0, roi
    )


def jpeg_image(head: Any, data: Array) -> Any:
    return make("sensor_msgs/CompressedImage", head, "bgr8; jpeg compressed bgr8", data.ravel())


class BagWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, received_ns: int, message: Any) -> None:
        if topic not in self._connections:
            # With no profile, `ros2 bag play` would not latch /tf_static.
            durability = (
                QosDurability.TRANSIENT_LOCAL if topic == "/tf_static" else QosDurability.VOLATILE
            )
            qos = Qos(
                QosHistory.KEEP_LAST,
                10,
                QosReliability.RELIABLE,
                durability,
                _FOREVER,
                _FOREVER,
                QosLiveliness.AUTOMATIC,
                _FOREVER,
                False,
            )
            self._connections[topic] = self._writer.add_connection(
                topic, message.__msgtype__, typestore=_STORE, offered_qos_profiles=[qos]
            )
        self._writer.write(
            self._connections[topic],
            received_ns,
            _STORE.serialize_cdr(message, message.__msgtype__),
        )


@contextmanager
def new_bag(folder: Path) -> Iterator[BagWriter]:
    """The folder must not exist yet."""
    with Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        yield BagWriter(writer)
