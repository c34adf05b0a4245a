"""Images to observations."""

import math
from contextlib import suppress
from functools import partial
from typing import Any

from sensor_msgs.msg import CompressedImage, Image
from uav_detect_interfaces.msg import FrameNotice, ObservationArray, TargetArray
from uav_detect_interfaces.srv import GetWindows
from vision_msgs.msg import Detection2DArray

from uav_detect.detect.detector import keep_classes, open_detector
from uav_detect.frame import Frame
from uav_detect.io import images, messages, ros_messages
from uav_detect.io.annotate import annotated
from uav_detect.nodes.base import Stage
from uav_detect.nodes.process import run
from uav_detect.nodes.remote_frame import FrameGone, RemoteFrame
from uav_detect.nodes.worker import Worker
from uav_detect.pipeline import Finder
from uav_detect.records import Observation
from uav_detect.settings import Settings

_STUCK = 10
"""This many frames in a row, each no newer than the last, are not mere stragglers."""


class Detector(Stage):
    ROLE = "detector"

    def configure(self) -> None:
        self._finder = Finder(open_detector(self.settings), self.settings)
        self.configured.callback(delattr, self, "_finder")
        self.get_logger().info(self._finder.model.describe())
        self.health.facts |= {
            "provider": self._finder.model.provider,
            "model": self._finder.model.name,
        }
        self._observations = self.publisher(ObservationArray, "observations")
        self._detections = self.publisher(Detection2DArray, "detections")
        self._debug = self.publisher(Image, "debug_image", 2)

    def activate(self) -> None:
        self._ranges: dict[int, float] = {}
        self._stale = 0
        self._targets: Any = None
        self._windows: Any = None
        self.active.callback(self._listen_for_ranges, False)
        if component := self.settings.frame_windows.rstrip("/"):
            self._windows = self.create_client(GetWindows, f"{component}/get_windows")
            self.active.callback(self.destroy_client, self._windows)
        self._worker = Worker(partial(self.guarded, self._process), self.health)
        self.active.callback(self._account)
        self.active.callback(self._worker.stop)
        if component:
            self._input = self.inlet(
                [self.resolve_topic_name(f"{component}/frames")], [FrameNotice], self._take, 10
            )
        else:
            topic = self.resolve_topic_name("image")
            self._input = self.inlet(
                [topic, f"{topic}/compressed"], [Image, CompressedImage], self._take, 10
            )

    def _account(self) -> None:
        """The evaluator cannot know of frames that never reached it."""
        if dropped := self.health.dropped:
            self.get_logger().warning(
                f"dropped {dropped} of {dropped + self.health.processed} frames, which came too "
                "fast or out of order; no error or capture rate counts those"
            )

    def settings_changed(self, settings: Settings) -> None:
        keep_classes(self._finder.model, settings.classes)
        self.settings = self._finder.settings = settings

    def connected(self) -> bool:
        return self._input.connected and (not self._windows or self._windows.service_is_ready())

    def awaited(self) -> str:
        return self._input.awaited()

    def poll(self) -> None:
        self._listen_for_ranges(self._debug.get_subscription_count() > 0)

    def _listen_for_ranges(self, wanted: bool) -> None:
        if wanted and not self._targets:
            self._targets = self.create_subscription(TargetArray, "targets", self._note_ranges, 1)
        elif self._targets and not wanted:
            self.destroy_subscription(self._targets)
            self._targets, self._ranges = None, {}

    def _note_ranges(self, message: TargetArray) -> None:
        self._ranges = {x.id: math.hypot(*ros_messages.xyz(x.position)) for x in message.targets}

    def _take(self, message: Any) -> None:
        self._worker.offer(
            (message, self.stamp_or_now(messages.stamp_ns(message.header), self._input.topic))
        )

    def _process(self, item: tuple[Any, int]) -> None:
        message, stamp_ns = item
        frame: Frame
        if self._windows:
            images.check_size(message.width, message.height)
            frame, topic = (
                RemoteFrame(stamp_ns, message.width, message.height, self._windows),
                message.image_topic,
            )
        else:
            frame, topic = images.frame(message, stamp_ns), self._input.topic
        header = ros_messages.header(stamp_ns, message.header.frame_id)
        answer = ObservationArray(
            header=header,
            image_width=frame.width,
            image_height=frame.height,
            image_topic=topic,
            detector=self._finder.name,
        )
        processed = self.health.processed
        with suppress(FrameGone):
            seen = self._finder.update(frame, partial(self._publish, answer))
            self._stale = self._stale + 1 if seen is None else 0
            if self._stale >= _STUCK:
                self.complain(f"the stamps on {topic} do not advance, so its images are dropped")
            if seen is not None and self._debug.get_subscription_count():
                picture = annotated(frame.whole(), seen, self._ranges)
                self._debug.publish(ros_messages.image(header, picture))
        self.health.dropped += self.health.processed == processed

    def _publish(self, answer: ObservationArray, seen: list[Observation]) -> None:
        answer.observations = [ros_messages.observation_message(x) for x in seen]
        self._observations.publish(answer)
        self.count(messages.stamp_ns(answer.header))
        if self._detections.get_subscription_count():
            self._detections.publish(ros_messages.detections(answer.header, seen))


def main() -> None:
    run(Detector)
