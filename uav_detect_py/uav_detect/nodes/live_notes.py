"""What the other nodes' diagnostics mean for a live report's figures."""

from collections.abc import Iterator

from diagnostic_msgs.msg import DiagnosticArray

from uav_detect.nodes.base import Stage
from uav_detect.nodes.health import DOUBT

_LOSSES = {"dropped": "frames that were dropped", "malformed": "messages that could not be used"}


class LiveNotes:
    """Of the nodes in this one's namespace."""

    def __init__(self, node: Stage) -> None:
        self._namespace = node.get_namespace().rstrip("/")
        self._values: dict[str, dict[str, str]] = {}

    def take(self, message: DiagnosticArray) -> None:
        for status in message.status:
            namespace, _, name = status.name.rpartition("/")
            if status.hardware_id == "uav_detect" and namespace == self._namespace:
                self._values[name] = {x.key: x.value for x in status.values}

    def __iter__(self) -> Iterator[str]:
        for name, values in sorted(self._values.items()):
            yield from (text for key, text in values.items() if key.startswith(DOUBT))
            if "world_frame" in values:
                yield f"The filter used the camera's own pose in {values['world_frame']}."
            for key, what in _LOSSES.items():
                # What the vicon node drops is a frame with no truth, which has its own note.
                if values[key] != "0" and (name, key) != ("vicon", "dropped"):
                    yield f"the figures leave out {what} in the {name} node: {values[key]}"
