"""Motion capture to the target's true pose in the camera's frame, at each image's stamp."""

import math
import time
from collections import deque

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Header
from uav_detect_interfaces.msg import TargetArray
from visualization_msgs.msg import MarkerArray

from uav_detect.errors import InputError
from uav_detect.geometry import poses
from uav_detect.io import markers, messages, ros_messages
from uav_detect.mocap.names import body_name, output_frames
from uav_detect.mocap.reading import Reading
from uav_detect.mocap.rig import LIVE_HORIZON_S, Rig
from uav_detect.mocap.streams import WORLD
from uav_detect.nodes import tf
from uav_detect.nodes.base import Stage
from uav_detect.nodes.pose_stream import PoseStream
from uav_detect.nodes.pose_topics import PoseTopics
from uav_detect.nodes.process import run
from uav_detect.records import Array
from uav_detect.timeline import Step, Timeline

_WAIT_S = 1.0
"""How long an image's stamp waits for the poses on either side of it."""
_ASIDE = math.radians(65)
_FRAMES_ASIDE = 90
"""A truth that starts this far off the camera's axis, for this long, suggests a wrong mount."""


class Vicon(Stage):
    ROLE = "vicon"

    def configure(self) -> None:
        self._frame = output_frames(self.settings, self.get_namespace()).truth
        self._broadcast = tf.broadcaster(self)
        self._truth = self.publisher(PoseStamped, "ground_truth")
        self._markers = self.publisher(MarkerArray, "markers", 10)
        self._trail = markers.Trail("true trail", markers.TRUTH)

    def activate(self) -> None:
        self._rig, self._timeline = Rig(self.settings, LIVE_HORIZON_S), Timeline()
        self._pending: deque[tuple[float, Header]] = deque(maxlen=1000)
        self._camera_frame, self._problem = "", ""
        self._newest: tuple[object, float] = (set(), -math.inf)
        """The bodies' latest stamps, and when they last changed."""
        self._aside, self._was_ahead = 0, False
        tf.listen(self, self._rig)
        self._stamps = self.subscribe(TargetArray, "targets", self._take_stamp)
        self._source = (
            PoseTopics(self, self._rig, self._take_poses)
            if self.settings.vicon_source == "topics"
            else PoseStream(self, self._take_poses)
        )
        self.poll()

    def connected(self) -> bool:
        return bool(self._stamps.get_publisher_count()) and self._source.connected

    def awaited(self) -> str:
        if time.monotonic() - self._newest[1] > _WAIT_S:
            return self._source.awaited()
        return self._problem or f"messages on {self._stamps.topic_name}"

    def poll(self) -> None:
        self._source.refresh()
        self.health.facts["sources"] = " ".join(self._source.names)
        newest = {x.latest_ns for x in self._rig.bodies.values()} - {None}
        if newest != self._newest[0]:
            self._newest = (newest, time.monotonic())
        self._answer()

    def _take_poses(self, readings: list[Reading]) -> None:
        seen = [x for x in readings if self._rig.add(*x)]
        self._answer()
        if self.settings.broadcast_tracker:
            tracker = self._rig.tracker(self._camera_frame)
            for reading in (x for x in seen if body_name(x.body) == tracker and x.has_rotation):
                body = body_name(reading.body)
                child = self._rig.frame_of(body, self._camera_frame) or reading.frame or body
                header = ros_messages.header(reading.stamp_ns, reading.world or WORLD)
                self._broadcast([ros_messages.transform(header, child, reading.pose)])

    def _take_stamp(self, message: TargetArray) -> None:
        last_ns, stamp_ns = self._timeline.latest_ns or 0, messages.stamp_ns(message.header)
        if self._timeline.step(stamp_ns) is Step.RESTART:
            self.health.dropped += len(self._pending)
            self._pending.clear()
            # Poses that have already gone back with the images are of the new lap.
            self._rig.forget_after((last_ns + stamp_ns) // 2 + self._rig.offset_ns)
        self._camera_frame = message.header.frame_id
        self._pending.append((time.monotonic(), ros_messages.header(stamp_ns, self._camera_frame)))
        self._answer()

    def _answer(self) -> None:
        while self._pending:
            since, header = self._pending[0]
            stamp_ns = messages.stamp_ns(header)
            try:
                truth = self._rig.truth(header.frame_id, stamp_ns)
                settled = self._rig.has_passed(header.frame_id, stamp_ns)
                self._problem = (
                    "poses at the images' stamps; a body may be hidden, or if the clocks differ, "
                    "set time_offset"
                )
            except InputError as error:
                truth, settled, self._problem = None, False, f"a complete rig: {error}"
            if truth is None and not settled and time.monotonic() - since < _WAIT_S:
                return
            self._pending.popleft()
            if truth is None:
                self.health.dropped += 1
            else:
                self._publish(header, truth)
                self._check_mount(header.frame_id, truth[:3, 3])

    def _publish(self, header: Header, truth: Array) -> None:
        pose, self._problem = poses.numbers(truth), ""
        self._truth.publish(ros_messages.pose_stamped(header, pose))
        self._broadcast([ros_messages.transform(header, self._frame, pose)])
        self.count(messages.stamp_ns(header))
        if self._markers.get_subscription_count():
            self._markers.publish(MarkerArray(markers=[self._trail.extended(header, truth[:3, 3])]))

    def _check_mount(self, frame: str, position: Array) -> None:
        self._was_ahead |= math.atan2(math.hypot(*position[:2]), position[2]) < _ASIDE
        self._aside += 1
        if not self._was_ahead and self._aside >= _FRAMES_ASIDE:
            self.complain(
                "by the motion capture, the target has never been in front of the camera; if it is "
                f"in the picture, {frame} is not an optical frame (z forward, x right) or the "
                "mount is wrong: run `uav-detect calibrate`"
            )


def main() -> None:
    run(Vicon)
