"""ROS 1 and ROS 2 bags, read with no ROS installed."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from uav_detect.errors import InputError
from uav_detect.geometry.camera import Calibration
from uav_detect.io import messages
from uav_detect.mocap.names import mocap_topics
from uav_detect.mocap.rig import Rig
from uav_detect.settings import Settings

_log = logging.getLogger("uav_detect")


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY))
            self._reader.open()
        except Exception as error:  # A damaged file raises whatever its parser meets first.
            raise InputError(f"cannot read the bag {path}: {error}") from error
        self.types = {x.topic: x.msgtype for x in self._reader.connections if x.msgcount}

    def close(self) -> None:
        self._reader.close()

    def count(self, topic: str) -> int:
        return sum(x.msgcount for x in self._reader.connections if x.topic == topic)

    def rate(self, topic: str) -> float:
        """Messages a second; 0 where the bag has no length."""
        duration_s = self._reader.duration / 1e9
        return float(round(self.count(topic) / duration_s)) if duration_s > 0.1 else 0.0

    def topics(self, *types: str) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in types)

    def serialised(self, topics: Sequence[str]) -> Iterator[tuple[str, int, bytes]]:
        """The topic, time of receipt and bytes of each message."""
        connections = [x for x in self._reader.connections if x.topic in topics]
        try:
            for connection, received_ns, data in (
                self._reader.messages(connections) if connections else ()
            ):
                yield connection.topic, received_ns, data
        except Exception as error:
            raise InputError(f"the bag {self.path} is damaged: {error}") from error

    def read(self, topics: Sequence[str]) -> Iterator[tuple[str, int, Any]]:
        for topic, received_ns, data in self.serialised(topics):
            try:
                message = self._reader.deserialize(data, self.types[topic])
            except Exception as error:
                _log.warning("skipped a malformed message on %s: %s", topic, error)
            else:
                yield topic, received_ns, message

    def image_topic(self, named: str = "") -> str:
        topics = self.topics(*messages.IMAGE_TYPES)
        if named:
            named = "/" + named.strip("/")
            fitting = [x for x in topics if "/" + x.lstrip("/") in (named, f"{named}/compressed")][
                :1
            ]
        else:
            plain = [
                x for x in topics if "debug_image" not in x and "depth" not in x.lower()
            ] or topics
            fitting = [x for x in plain if x not in (f"{other}/compressed" for other in plain)]
        if len(fitting) == 1:
            return fitting[0]
        if not topics:
            raise InputError(
                f"{self.path} holds no images; its topics are {', '.join(self.types) or 'none'}"
            )
        problem = f"has no images on {named}" if named else "has several image topics"
        raise InputError(
            f"{self.path} {problem}; choose with --topic from {', '.join(fitting or topics)}"
        )

    def info_topic(self, image_topic: str) -> str | None:
        topics = [x for x in self.topics(messages.CAMERA_INFO) if not x.endswith("/camera_model")]
        beside = messages.camera_info_topic(image_topic)
        if beside in topics:
            return beside
        # Another camera's calibration would give wrong positions.
        cameras = {messages.camera_info_topic(x) for x in self.topics(*messages.IMAGE_TYPES)}
        strays = [x for x in topics if x not in cameras]
        return strays[0] if len(strays) == 1 else None

    def calibration(
        self, image_topic: str, size: tuple[int, int] | None = None
    ) -> Calibration | None:
        """The first, or the first for images of this size."""
        topic = self.info_topic(image_topic)
        found = (messages.calibration(info) for *_, info in self.read([topic] if topic else []))
        return next((x for x in found if size is None or (x.image_size == size and any(x.k))), None)

    def mocap_topics(self, settings: Settings) -> list[str]:
        return mocap_topics(self.topics(*messages.POSE_TYPES), settings)

    def tf_topics(self) -> list[str]:
        return self.topics(messages.TF, "tf/msg/tfMessage")

    def fill(self, rig: Rig, pose_topics: list[str]) -> None:
        """Adds all of the bag's TF, and the poses on these topics."""
        tf_topics = self.tf_topics()
        for topic, received_ns, message in self.read(pose_topics + tf_topics):
            if topic in tf_topics:
                messages.add_transforms(rig, message.transforms, topic.endswith("static"))
            else:
                messages.add_pose(rig, topic, message, received_ns)

    def rig(self, settings: Settings) -> Rig:
        rig = Rig(settings)
        self.fill(rig, self.mocap_topics(settings))
        return rig
