"""Whether a set of nodes would take a bag's first message, going by their diagnostics."""

from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node

from uav_detect.nodes.base import DEPTH


class Readiness:
    def __init__(self, node: Node, names: Sequence[str], pose_topics: Sequence[str]) -> None:
        """`names` are in the node's namespace. A vicon node must have found `pose_topics`."""
        prefix = node.get_namespace().rstrip("/")
        self.statuses: dict[str, DiagnosticStatus | None] = dict.fromkeys(
            f"{prefix}/{name}" for name in names
        )
        self._pose_topics = set(pose_topics)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._take, DEPTH)

    def _take(self, message: DiagnosticArray) -> None:
        self.statuses |= {
            status.name: status for status in message.status if status.name in self.statuses
        }

    def _is_ready(self, status: DiagnosticStatus | None) -> bool:
        values = {pair.key: pair.value for pair in status.values} if status else {}
        found = "sources" not in values or self._pose_topics <= set(values["sources"].split())
        return values.get("connected") == "True" and found

    def unready(self) -> list[str]:
        return [
            f"{name}: {status.message if status else 'not running'}"
            for name, status in self.statuses.items()
            if not self._is_ready(status)
        ]

    def failures(self) -> list[str]:
        return [
            f"{name}: {x.message}"
            for name, x in self.statuses.items()
            if x and x.level == DiagnosticStatus.ERROR
        ]
