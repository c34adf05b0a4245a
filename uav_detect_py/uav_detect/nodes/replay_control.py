"""Starts a paused `ros2 bag play` once the nodes are ready, and passes on its TF but for ours."""

import re
import time
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rosbag2_interfaces.srv import Resume
from tf2_msgs.msg import TFMessage

from uav_detect.mocap.names import DEFAULT_NAMESPACE, output_frames
from uav_detect.nodes.base import DEPTH, LATCHED
from uav_detect.nodes.parameters import Parameters
from uav_detect.nodes.process import run
from uav_detect.nodes.readiness import Readiness

_GIVE_UP_S = 120.0
_SETTLE_S = 0.5
"""A subscriber knows of a match a moment before its publisher does."""


class ReplayControl(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("replay_control", namespace=DEFAULT_NAMESPACE, **options)
        self.exit_code: int | None = None
        names, poses, self._listeners = (
            self.declare_parameter(name, "").value.split()
            for name in ("nodes", "pose_topics", "recorded_topics")
        )
        frames = output_frames(Parameters(self, "geometry").settings(), self.get_namespace())
        target, truth = (re.escape(x.strip("/")) for x in (frames.target, frames.truth))
        self._ours = re.compile(rf"/?({target}(_\d+)?|{truth})")
        """The frames that this run publishes."""
        self._readiness = Readiness(self, names, poses)
        self._resume = self.create_client(Resume, "player/resume")
        self._tf = self.create_publisher(TFMessage, "/tf", DEPTH)
        self.create_subscription(TFMessage, "recorded_tf", self._relay, DEPTH)
        self._static: dict[str, Any] = {}
        self._tf_static = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        self.create_subscription(TFMessage, "recorded_tf_static", self._latch, DEPTH)
        self._began = self._unready_at = time.monotonic()
        self._timer = self.create_timer(
            0.1, self._check, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def _relay(self, message: TFMessage) -> None:
        """tf2 would blend a recorded copy of a target's frame with the live one."""
        if kept := [x for x in message.transforms if not self._ours.fullmatch(x.child_frame_id)]:
            self._tf.publish(TFMessage(transforms=kept))

    def _latch(self, message: TFMessage) -> None:
        """Some tools write bags with no QoS, and tf2 would not hear their static transforms."""
        self._static |= {x.child_frame_id: x for x in message.transforms}
        self._tf_static.publish(TFMessage(transforms=list(self._static.values())))

    def _check(self) -> None:
        now, unready = time.monotonic(), self._readiness.unready()
        if not self._resume.service_is_ready():
            unready.append("the bag player has not started")
        unready += [
            f"the recorder has not subscribed to {topic}"
            for topic in self._listeners
            if not any(
                x.node_name == "recorder" for x in self.get_subscriptions_info_by_topic(topic)
            )
        ]
        if failures := self._readiness.failures() or (
            unready if now - self._began > _GIVE_UP_S else []
        ):
            self.get_logger().error(f"cannot replay: {'; '.join(failures)}")
            self.exit_code = 1
        elif unready:
            self._unready_at = now
        elif now - self._unready_at > _SETTLE_S:
            self._timer.cancel()
            self._resume.call_async(Resume.Request()).add_done_callback(self._started)

    def _started(self, future: Any) -> None:
        self.get_logger().info("the nodes are ready; playing")


def main() -> None:
    run(ReplayControl)
