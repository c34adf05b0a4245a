"""Motion capture to the target's true pose in the camera's frame, at each image's stamp."""

import time
from collections import deque
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped, TransformStamped
from std_msgs.msg import Header
from uav_detect_interfaces.msg import TargetArray
from visualization_msgs.msg import MarkerArray

from uav_detect.errors import InputError
from uav_detect.geometry import poses
from uav_detect.io import markers, messages, ros_messages
from uav_detect.mocap.names import body_name, mocap_topics, output_frames
from uav_detect.mocap.rig import LIVE_HORIZON_S, Rig
from uav_detect.nodes import tf
from uav_detect.nodes.base import Stage
from uav_detect.nodes.inlet import Inlet
from uav_detect.nodes.process import run

_WAIT_S = 1.0
"""How long an image's stamp waits for the poses on either side of it."""


class Vicon(Stage):
    ROLE = "vicon"

    def configure(self) -> None:
        self._frame = output_frames(self.settings, self.get_namespace()).truth
        self._broadcast = tf.broadcaster(self)
        self._truth = self.publisher(PoseStamped, "ground_truth")
        self._markers = self.publisher(MarkerArray, "markers", 10)
        self._trail = markers.Trail("true trail", markers.TRUTH)

    def activate(self) -> None:
        self._rig = Rig(self.settings, LIVE_HORIZON_S)
        self._pending: deque[tuple[float, Header]] = deque(maxlen=1000)
        self._sources: dict[str, Inlet] = {}
        self._camera_frame, self._problem = "", ""
        tf.listen(self, self._rig)
        self._stamps = self.subscribe(TargetArray, "targets", self._take_stamp)
        self.poll()

    def connected(self) -> bool:
        return bool(self._stamps.get_publisher_count()) and all(
            x.connected for x in self._sources.values()
        )

    def awaited(self) -> str:
        if not any(series.stamps_ns for series in self._rig.bodies.values()):
            return (
                "motion capture on "
                f"{', '.join(self._sources) or 'a PoseStamped or TransformStamped topic, or TF'}"
            )
        return self._problem or f"messages on {self._stamps.topic_name}"

    def poll(self) -> None:
        topics = [
            name
            for name, kinds in self.get_topic_names_and_types()
            if set(kinds) & set(messages.POSE_TYPES)
        ]
        wanted = mocap_topics(topics, self.settings)
        for topic in self._sources.keys() - wanted:
            # A guess made before the motion capture's own topics appeared.
            self.inlets.remove(self._sources[topic])
            self._sources.pop(topic).close()
            self._rig.forget(topic)
        for topic in wanted:
            if topic not in self._sources:
                self._rig.expect(topic)
                self._sources[topic] = self.inlet(
                    [topic], [PoseStamped, TransformStamped], partial(self._take_pose, topic)
                )
        self.health.facts["sources"] = " ".join(self._sources)
        self._answer()

    def _take_pose(self, topic: str, message: Any) -> None:
        stamp_ns = self.stamp_or_now(messages.stamp_ns(message.header), topic)
        valid = messages.add_pose(self._rig, topic, message, stamp_ns)
        if (
            valid
            and self.settings.broadcast_tracker
            and self._rig.tracker(self._camera_frame) == body_name(topic)
        ):
            header = ros_messages.header(stamp_ns, message.header.frame_id or "world")
            child = self._rig.frame_of(body_name(topic), self._camera_frame) or getattr(
                message, "child_frame_id", ""
            )
            self._broadcast(
                [ros_messages.transform(header, child or body_name(topic), messages.pose(message))]
            )
        if self._pending:
            self._answer()

    def _take_stamp(self, message: TargetArray) -> None:
        self._camera_frame = message.header.frame_id
        self._pending.append((time.monotonic(), message.header))
        self._answer()

    def _answer(self) -> None:
        while self._pending:
            since, header = self._pending[0]
            stamp_ns = messages.stamp_ns(header)
            try:
                truth = self._rig.truth(header.frame_id, stamp_ns)
                settled = self._rig.has_passed(header.frame_id, stamp_ns)
                self._problem = "poses at the images' stamps; if the clocks differ, set time_offset"
            except InputError as error:
                truth, settled, self._problem = None, False, f"a complete rig: {error}"
            if truth is None and not settled and time.monotonic() - since < _WAIT_S:
                return
            self._pending.popleft()
            if truth is None:
                self.health.dropped += 1
                continue
            pose = poses.numbers(truth)
            self._truth.publish(ros_messages.pose_stamped(header, pose))
            self._broadcast([ros_messages.transform(header, self._frame, pose)])
            self.count(stamp_ns)
            if self._markers.get_subscription_count():
                self._markers.publish(
                    MarkerArray(markers=[self._trail.extended(header, truth[:3, 3])])
                )


def main() -> None:
    run(Vicon)
