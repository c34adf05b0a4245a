"""The camera's pose in `world_frame`, from the same TF and pose topics that a bag would hold."""

import time

from uav_detect.errors import InputError
from uav_detect.mocap.reading import Reading
from uav_detect.mocap.rig import LIVE_HORIZON_S, Rig
from uav_detect.nodes import tf
from uav_detect.nodes.base import Stage
from uav_detect.nodes.health import DOUBT
from uav_detect.nodes.pose_topics import PoseTopics
from uav_detect.records import Array

_TRAIL_S = 0.3
"""How far a pose may trail its image, beyond what `time_offset` explains."""
_OUTAGE_S = 2.0
"""After this long with no pose, frames no longer wait for one, until poses come again."""


class CameraPoses:
    """Lasts until deactivation."""

    def __init__(self, node: Stage) -> None:
        self._node, self._world = node, node.settings.world_frame
        self._rig = Rig(node.settings, LIVE_HORIZON_S)
        self._patience_s = _TRAIL_S + max(node.settings.time_offset, 0)
        self._missing_since: float | None = None
        self._missing, self._problem = 0, ""
        tf.listen(node, self._rig)
        self.topics = PoseTopics(node, self._rig, self._take)

    def _take(self, readings: list[Reading]) -> None:
        for reading in readings:
            self._rig.add(*reading)

    def at(self, frame: str, stamp_ns: int) -> Array | None:
        self._problem = ""
        try:
            return self._rig.frame_from_camera(self._world, frame, stamp_ns)
        except InputError as error:
            self._problem = f" ({error})"
            return None

    def may_come(self, frame: str, stamp_ns: int, arrived_at: float) -> bool:
        """Whether a frame that has no pose yet should wait for one."""
        now = time.monotonic()
        if now - arrived_at > self._patience_s:
            return False
        if self._missing_since is None or now - self._missing_since < _OUTAGE_S:
            return True
        return self.at(frame, stamp_ns - round(self._patience_s * 1e9)) is not None

    def note(self, frame: str, pose: Array | None) -> None:
        """Takes what a frame got in the end."""
        if pose is not None:
            self._missing_since = None
            return
        self._missing_since = self._missing_since or time.monotonic()
        self._missing += 1
        self._node.health.facts[f"{DOUBT}poses"] = (
            f"the camera had no pose in {self._world} for {self._missing} frames, which were "
            "filtered in its own frame"
        )
        self._node.complain(
            f"nothing links {frame} to {self._world} at the image's stamp{self._problem}; "
            "filtering in the camera's frame"
        )
