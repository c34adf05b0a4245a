"""The cameras and the motion capture in a ROS 1 or ROS 2 bag, read with no ROS installed."""

import logging
from collections import Counter

from uav_detect.errors import InputError
from uav_detect.geometry.camera import Calibration
from uav_detect.io import messages, pose_messages
from uav_detect.io.storage.archive import Archive
from uav_detect.mocap.rig import Rig
from uav_detect.settings import Settings

_log = logging.getLogger("uav_detect")


class Bag(Archive):
    def rate(self, topic: str) -> float:
        """Messages a second; 0 where the bag has no length."""
        return float(round(self.count(topic) / self.duration_s)) if self.duration_s > 0.1 else 0.0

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
        """The first that is for images of this size, if any is. Drivers may begin with zeros."""
        topic, first = self.info_topic(image_topic), None
        for *_, info in self.read([topic] if topic else []):
            found = messages.calibration(info)
            if any(found.k) and size in (None, found.image_size):
                return found
            first = first or found
        return None if size else first

    def mocap_topics(self, settings: Settings) -> list[str]:
        return pose_messages.pose_topics(self.types, settings)

    def tf_topics(self) -> list[str]:
        return self.topics(messages.TF, "tf/msg/tfMessage")

    def fill(self, rig: Rig, pose_topics: list[str]) -> None:
        """Adds all of the bag's TF, and the poses on these topics."""
        tf_topics, refused = self.tf_topics(), Counter[str]()
        for topic, received_ns, message in self.read(pose_topics + tf_topics):
            if topic in tf_topics:
                static = topic.endswith("static")
                messages.add_transforms(rig, message.transforms, None if static else received_ns)
                continue
            stamp_ns = pose_messages.own_stamp_ns(message) or received_ns
            try:
                readings = pose_messages.readings(topic, self.types[topic], message, stamp_ns)
            except InputError as error:
                # One is a glitch. Many mean that the poses which passed are wrong too.
                refused[topic] += 1
                if refused[topic] > self.count(topic) / 10:
                    raise InputError(f"{self.path}: {error}") from error
            else:
                for reading in readings:
                    rig.add(*reading)
        for topic, count in refused.items():
            _log.warning("skipped %d poses on %s that lie outside any room", count, topic)

    def rig(self, settings: Settings) -> Rig:
        rig = Rig(settings)
        self.fill(rig, self.mocap_topics(settings))
        return rig
