"""A subscription that takes its type and quality of service from whoever publishes."""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from uav_detect.io.wire import type_name

_Choice = tuple[str, type, ReliabilityPolicy, DurabilityPolicy]


class Inlet:
    """Reliable would not match a best-effort camera, and best effort loses most raw frames.

    `topics` are full names in order of preference. `refresh` must be called now and then.
    """

    def __init__(
        self,
        node: Node,
        topics: Sequence[str],
        kinds: Sequence[type],
        subscribe: Callable[[type, str, QoSProfile], Any],
        depth: int,
    ) -> None:
        self._node, self._topics, self._subscribe, self._depth = node, topics, subscribe, depth
        self._kinds = {type_name(kind): kind for kind in kinds}
        self._choice: _Choice | None = None
        self._subscription: Any = None
        self.topic = topics[0]
        self.refresh()

    @property
    def connected(self) -> bool:
        return bool(self._subscription and self._subscription.get_publisher_count())

    def _offered(self) -> _Choice | None:
        for topic in self._topics:
            offers = [
                x
                for x in self._node.get_publishers_info_by_topic(topic)
                if x.topic_type in self._kinds
            ]
            if offers:
                reliable = all(
                    x.qos_profile.reliability == ReliabilityPolicy.RELIABLE for x in offers
                )
                latched = all(
                    x.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for x in offers
                )
                return (
                    topic,
                    self._kinds[offers[0].topic_type],
                    ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
                    DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
                )
        return None

    def refresh(self) -> None:
        choice = self._offered()
        if choice and choice != self._choice:
            self.close()
            self.topic, kind, reliability, durability = self._choice = choice
            qos = QoSProfile(depth=self._depth, reliability=reliability, durability=durability)
            self._subscription = self._subscribe(kind, self.topic, qos)

    def awaited(self) -> str:
        """What to tell a user who sees nothing come out."""
        if self.connected:
            return f"messages on {self.topic}"
        fitting = [
            topic
            for topic, kinds in self._node.get_topic_names_and_types()
            if self._kinds.keys() & set(kinds)
            and self._node.count_publishers(topic)
            and not topic.endswith(("/debug_image", "/camera_model"))
        ]
        return f"a publisher of {self.topic}; topics that would fit: {', '.join(fitting) or 'none'}"

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._choice = None
