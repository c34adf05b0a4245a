"""Motion capture from the network. It is published too, so that a recording holds it."""

import re
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import TransformStamped

from uav_detect.io import ros_messages
from uav_detect.mocap.reading import Reading
from uav_detect.mocap.streams import WORLD, open_stream
from uav_detect.nodes.base import DEPTH, Stage

_PERIOD_S = 0.01
_MOST_AT_ONCE = 100
"""Frames read in one go, so that a flood leaves time for the lifecycle's services."""


class PoseStream:
    connected = True

    def __init__(self, node: Stage, take: Callable[[list[Reading]], None]) -> None:
        self._node, self._take = node, take
        self._stream = open_stream(node.settings)
        node.active.callback(self._stream.close)
        self._publishers: dict[str, Any] = {}
        self.names = [f"{node.settings.vicon_source}:{node.settings.vicon_address}"]
        node.every(_PERIOD_S, self.refresh)

    def awaited(self) -> str:
        return self._stream.awaited()

    def refresh(self) -> None:
        for _ in range(_MOST_AT_ONCE):
            if self._node.guarded(self._pass_on) is False:
                return

    def _pass_on(self) -> bool:
        """False once no frame is waiting."""
        if (frame := self._stream.read()) is None:
            return False
        # Zero, unless the node is on simulated time.
        ahead_ns = self._node.now_ns() - time.time_ns() if self._simulated else 0
        frame = [x._replace(stamp_ns=max(x.stamp_ns + ahead_ns, 0), world=WORLD) for x in frame]
        self._take(frame)
        for reading in frame:
            if (publisher := self._publisher(reading.body)).get_subscription_count():
                header = ros_messages.header(reading.stamp_ns, WORLD)
                publisher.publish(ros_messages.transform(header, reading.body, reading.pose))
        return True

    @property
    def _simulated(self) -> bool:
        return bool(self._node.get_clock().ros_time_is_active)

    def _publisher(self, body: str) -> Any:
        if body not in self._publishers:
            # A topic's name allows less than a body's, which is kept in child_frame_id.
            word = re.sub(r"^(?![A-Za-z])", "body", re.sub(r"[^A-Za-z0-9]+", "_", body))
            made = self._node.create_publisher(TransformStamped, f"vicon/{word}/transform", DEPTH)
            self._node.active.callback(self._node.destroy_publisher, made)
            self._publishers[body] = made
        return self._publishers[body]
