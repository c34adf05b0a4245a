"""An example of using the targets: velocity commands that keep a set distance from the main one."""

import time

from geometry_msgs.msg import TwistStamped
from uav_detect_interfaces.msg import TargetArray

from uav_detect.geometry.pursuit import largest_sigma, pursue
from uav_detect.io import messages, ros_messages
from uav_detect.mocap.names import output_frames
from uav_detect.nodes.base import Stage
from uav_detect.nodes.process import run
from uav_detect.records import Target

_STALE_S = 0.3
"""With no word from the geometry node for this long, the target counts as lost."""


class Follower(Stage):
    ROLE = "follower"

    def configure(self) -> None:
        self._frame = output_frames(self.settings, self.get_namespace()).camera_axes
        self._commands = self.publisher(TwistStamped, "cmd_vel", 10)

    def activate(self) -> None:
        self._heard_at = 0.0
        self.active.callback(self._command, None)
        self._targets = self.subscribe(TargetArray, "targets", self._take, 1)
        self.every(0.05, self._stop_if_stale)

    def connected(self) -> bool:
        return bool(self._targets.get_publisher_count())

    def awaited(self) -> str:
        return f"messages on {self._targets.topic_name}"

    def _take(self, message: TargetArray) -> None:
        self._command(self.guarded(self._followable, message))
        self._heard_at = time.monotonic()
        self.count(messages.stamp_ns(message.header))

    def _followable(self, message: TargetArray) -> Target | None:
        target = ros_messages.main_target(message)
        if target is None or not target.measured:
            return None
        if (sigma := largest_sigma(target)) > self.settings.max_sigma:
            self.complain(
                f"standing still: the target's position is uncertain by {sigma:.2f} m, and "
                f"max_sigma is {self.settings.max_sigma:g} m"
            )
            return None
        return target

    def _stop_if_stale(self) -> None:
        if time.monotonic() - self._heard_at > _STALE_S:
            self._command(None)

    def _command(self, target: Target | None) -> None:
        command = TwistStamped(header=ros_messages.header(self.now_ns(), self._frame))
        if target:
            velocity, command.twist.angular.z = pursue(target.position, self.settings)
            ros_messages.set_xyz(command.twist.linear, velocity)
        self._commands.publish(command)


def main() -> None:
    run(Follower)
