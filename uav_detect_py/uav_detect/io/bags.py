"""The cameras and the motion capture in a ROS 1 or ROS 2 bag, read with no ROS installed."""

import logging
import re
from collections import Counter
from functools import partial
from pathlib import PurePosixPath

from uav_detect.errors import InputError
from uav_detect.geometry.camera import Calibration
from uav_detect.io import messages, pose_messages
from uav_detect.io.storage.archive import Archive
from uav_detect.mocap.names import is_guess
from uav_detect.mocap.rig import Rig
from uav_detect.settings import Settings

_log = logging.getLogger("uav_detect")
_INFRARED = re.compile(r"(\b|_)(ir|infra|infrared)\d*(\b|_)", re.IGNORECASE)


def _info_topics(image_topic: str) -> tuple[str, str]:
    """Where image_transport puts the calibration, and where RealSense Viewer does."""
    stream = image_topic.removesuffix("/image/data")
    return messages.camera_info_topic(image_topic), f"{stream}/info/camera_info"


class Bag(Archive):
    BULKY_TYPES = messages.IMAGE_TYPES

    def rate(self, topic: str) -> float:
        """Messages a second; 0 where the bag has no length."""
        return float(round(self.count(topic) / self.duration_s)) if self.duration_s > 0.1 else 0.0

    def image_topic(self, named: str = "") -> str:
        topics = self.topics(*messages.IMAGE_TYPES)
        if named:
            named = "/" + named.strip("/")
            names = {x: "/" + x.lstrip("/") for x in topics}
            fitting = [x for x in topics if named in (names[x], messages.base_topic(names[x]))][:1]
        else:
            plain = [
                x for x in topics if "debug_image" not in x and "depth" not in x.lower()
            ] or topics
            # Of one camera's transports, the raw one sorts first.
            cameras = sorted({messages.base_topic(x): x for x in reversed(plain)}.values())
            fitting = [x for x in cameras if not _INFRARED.search(x)] or cameras
            if len(fitting) == 1 < len(cameras):
                _log.info("Taking the colour images, %s; --topic chooses others", fitting[0])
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

    def _frame_of(self, topic: str) -> str:
        first = next((message for *_, message in self.read([topic])), None)
        return str(getattr(getattr(first, "header", first), "frame_id", "")).strip("/")

    def info_topic(self, image_topic: str) -> str | None:
        """Never another camera's, whose calibration would give wrong positions."""
        topics = [x for x in self.topics(messages.CAMERA_INFO) if not x.endswith("/camera_model")]
        if beside := [x for x in _info_topics(image_topic) if x in topics]:
            return beside[0]
        taken = {y for x in self.topics(*messages.IMAGE_TYPES) for y in _info_topics(x)}
        frame = self._frame_of(image_topic)
        place = PurePosixPath(messages.camera_info_topic(image_topic)).parent

        def fits(topic: str) -> bool:
            other, its_place = self._frame_of(topic), PurePosixPath(topic).parent
            if not (frame and other):
                return place.is_relative_to(its_place) or its_place.is_relative_to(place)
            # Both halves of a stereo pair may have the left one's frame.
            return frame == other and (place.parent != its_place.parent or not place.parent.name)

        strays = [x for x in topics if x not in taken and fits(x)]
        return strays[0] if len(strays) == 1 else None

    def calibration(
        self, image_topic: str, size: tuple[int, int] | None = None
    ) -> Calibration | None:
        """The first that is for images of this size, if any is. Drivers may begin with zeros."""
        topic, first = self.info_topic(image_topic), None
        for *_, info in self.read([topic] if topic else []):
            found = messages.calibration(info)
            if any(found.k) and size in (None, found.image_size):
                frames = info.header.frame_id.strip("/"), self._frame_of(image_topic)
                if all(frames) and frames[0] != frames[1] and not size:
                    _log.warning(
                        "%s is of the frame %s, and the images of %s; if it is another camera's, "
                        "pass --camera FILE",
                        *(topic, *frames),
                    )
                return found
            first = first or found
        return None if size else first

    def mocap_topics(self, settings: Settings) -> list[str]:
        return pose_messages.pose_topics(self.types, settings)

    def has_mocap(self, settings: Settings) -> bool:
        """Whether any of those topics is more than some odometry."""
        return any(
            not (pose_messages.is_estimate(self.types[x]) and is_guess(x, settings))
            for x in self.mocap_topics(settings)
        )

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
                    keep = partial(rig.add, *reading)
                    rig.strays.unless_stray(reading.body, stamp_ns, received_ns, keep)
        for topic, count in refused.items():
            _log.warning("skipped %d poses on %s that lie outside any room", count, topic)

    def rig(self, settings: Settings) -> Rig:
        rig = Rig(settings)
        self.fill(rig, self.mocap_topics(settings))
        return rig
