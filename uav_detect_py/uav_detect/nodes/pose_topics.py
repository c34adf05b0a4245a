"""Motion capture from whichever drivers' topics are in the graph, now or later."""

from collections.abc import Callable
from functools import partial
from typing import Any

from uav_detect.io import pose_messages, wire
from uav_detect.mocap.reading import Reading
from uav_detect.mocap.rig import Rig
from uav_detect.nodes.base import Stage
from uav_detect.nodes.inlet import Inlet
from uav_detect.timeline import StrayGate


def _installed(kind: str) -> type | None:
    try:
        return wire.message_class(kind)
    except (ImportError, AttributeError):
        return None


class PoseTopics:
    def __init__(self, node: Stage, rig: Rig, take: Callable[[list[Reading]], None]) -> None:
        self._node, self._rig, self._take = node, rig, take
        self._inlets: dict[str, Inlet] = {}
        self._types: dict[str, str] = {}
        self._unreadable = ""

    @property
    def names(self) -> list[str]:
        return sorted(self._inlets)

    @property
    def connected(self) -> bool:
        return all(x.connected for x in self._inlets.values())

    def awaited(self) -> str:
        return self._unreadable or (
            f"motion capture on {', '.join(self.names) or 'the topics of a driver, or on TF'}"
        )

    def _offered(self) -> dict[str, str]:
        """A topic that is only listened to is no body, but one whose driver has died still is."""
        node = self._node
        return self._types | {
            topic: offer.topic_type
            for topic, kinds in node.get_topic_names_and_types()
            if set(kinds) & set(pose_messages.POSE_TYPES)
            for offer in node.get_publishers_info_by_topic(topic)
            if offer.topic_type in pose_messages.POSE_TYPES
        }

    def refresh(self) -> None:
        node, offered = self._node, self._offered()
        wanted = {x: offered[x] for x in pose_messages.pose_topics(offered, node.settings)}
        for topic, _ in self._types.items() - wanted.items():
            # A guess made before the motion capture's own topics appeared, or another driver's.
            node.inlets.remove(self._inlets[topic])
            self._inlets.pop(topic).close()
            del self._types[topic]
            self._rig.forget(topic)
        self._unreadable = ""
        for topic, kind in sorted(wanted.items() - self._types.items()):
            if message_class := _installed(kind):
                if pose_messages.is_one_body(kind):
                    self._rig.expect(topic)
                self._inlets[topic] = node.inlet(
                    [topic], [message_class], partial(self._convert, topic, kind, StrayGate())
                )
                self._types[topic] = kind
            else:
                self._unreadable = (
                    f"the package of {kind}, the type of {topic}; source the driver's workspace "
                    "and start again"
                )

    def _convert(self, topic: str, kind: str, gate: StrayGate[list[Reading]], message: Any) -> None:
        stamp_ns = self._node.stamp_or_now(pose_messages.own_stamp_ns(message), topic)
        strays, readings = gate.dropped, pose_messages.readings(topic, kind, message, stamp_ns)
        for admitted in gate.admit(stamp_ns, readings):
            self._take(admitted)
        if gate.dropped > strays:
            self._node.complain(f"dropped a pose on {topic}, whose stamp was out of line")
