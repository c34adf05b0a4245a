"""Images to observations."""

import itertools
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from sensor_msgs.msg import Image
from uav_detect_interfaces.msg import FrameNotice, ObservationArray, TargetArray
from uav_detect_interfaces.srv import GetWindows
from vision_msgs.msg import Detection2DArray

from uav_detect.detect.detector import keep_classes, open_detector
from uav_detect.frame import Frame, ImageFrame
from uav_detect.io import images, messages, ros_messages
from uav_detect.io.annotate import annotated
from uav_detect.io.frozen import LiveFreeze
from uav_detect.io.wire import message_class
from uav_detect.nodes.base import Stage
from uav_detect.nodes.process import run
from uav_detect.nodes.remote_frame import FrameGone, RemoteFrame
from uav_detect.nodes.worker import Worker
from uav_detect.pipeline import Finder
from uav_detect.records import Observation
from uav_detect.settings import Settings
from uav_detect.timeline import StrayGate

if TYPE_CHECKING:
    from uav_detect.io.video_decoder import TopicDecoder

_STUCK = 10
"""This many frames in a row, each no newer than the last, are not mere stragglers."""


class _Arrival(NamedTuple):
    message: Any
    stamp_ns: int
    pixels: Callable[[], Any] | None = None
    """Of a frame of video, which is already decoded."""


def _image_classes() -> list[type]:
    """Those for video are in packages that need not be installed."""
    found = []
    for name in messages.IMAGE_TYPES:
        with suppress(ImportError, AttributeError):
            found.append(message_class(name))
    return found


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
        self._stale = self._main_id = 0
        self._gate, self._freeze = StrayGate[_Arrival](), LiveFreeze()
        self._video: TopicDecoder | None = None
        self._packets = itertools.count()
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
            topics = [topic, *(f"{topic}/{x}" for x in ("compressed", "ffmpeg", "foxglove"))]
            self._input = self.inlet(topics, _image_classes(), self._take, 10)

    def _account(self) -> None:
        """The evaluator cannot know of frames that never reached it."""
        if dropped := self.health.dropped:
            self.get_logger().warning(
                f"dropped {dropped} of {dropped + self.health.processed} frames, which came too "
                "fast, frozen or out of order; no error or capture rate counts those"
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
            self._targets, self._ranges, self._main_id = None, {}, 0

    def _note_ranges(self, message: TargetArray) -> None:
        self._ranges = {x.id: math.hypot(*ros_messages.xyz(x.position)) for x in message.targets}
        self._main_id = message.main_id

    def _take(self, message: Any) -> None:
        stamp_ns = self.stamp_or_now(images.origin(message)[0], self._input.topic)
        codec = None if self._windows else images.codec_of(message)
        strays = self._gate.dropped
        for arrival in (
            self._decoded(message, stamp_ns, codec) if codec else [_Arrival(message, stamp_ns)]
        ):
            for admitted in self._gate.admit(arrival.stamp_ns, arrival):
                self._worker.offer(admitted)
        if self._gate.dropped > strays:
            self.health.dropped += 1
            self.complain(f"dropped an image on {self._input.topic} whose stamp was out of line")

    def _decoded(self, message: Any, stamp_ns: int, codec: str) -> list[_Arrival]:
        """Later frames need every packet, so this cannot wait for the worker, which skips some."""
        from uav_detect.io.video_decoder import TopicDecoder, pixels

        self._video = self._video or TopicDecoder(codec, live=True)
        found = list(self._video.decode(next(self._packets), stamp_ns, message.data))
        self.health.dropped += sum(frame is None for *_, frame in found)
        return [_Arrival(message, at_ns, partial(pixels, x)) for _, at_ns, x in found if x]

    def _process(self, arrival: _Arrival) -> None:
        message, stamp_ns, pixels = arrival
        frame: Frame
        if self._windows:
            images.check_size(message.width, message.height)
            frame, topic = (
                RemoteFrame(stamp_ns, message.width, message.height, self._windows),
                message.image_topic,
            )
        elif pixels:
            frame, topic = ImageFrame.of(pixels(), stamp_ns), self._input.topic
        else:
            frame, topic = images.frame(message, stamp_ns), self._input.topic
            if self._freeze.frozen(message.data, frame):
                self.health.dropped += 1
                self.complain(f"the picture on {topic} is frozen, so its copies are dropped")
                return
        header = ros_messages.header(stamp_ns, images.origin(message)[1])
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
                picture = annotated(frame.whole(), seen, self._ranges, self._main_id)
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
