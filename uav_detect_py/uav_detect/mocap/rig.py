"""Which rigid body is which, and from their poses, where the target is in the camera's frame."""

import math

import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry import poses
from uav_detect.mocap.bodies import Bodies
from uav_detect.records import Array
from uav_detect.settings import Settings

LIVE_HORIZON_S = 10.0
"""How far back a node remembers poses."""


class Rig(Bodies):
    """Stamps given to its look-ups are images'. `time_offset` takes them to the bodies' clock."""

    def __init__(self, settings: Settings, horizon_s: float = math.inf) -> None:
        super().__init__(settings, horizon_s)
        self.offset_ns = round(settings.time_offset * 1e9)

    def _named(self, name: str, option: str) -> str:
        if body := self.find(name):
            return body
        raise InputError(
            f"{option} is {name!r}, but the rigid bodies are: {', '.join(self.bodies) or 'none'}"
        )

    def tracker(self, camera_frame: str) -> str | None:
        """The body that carries the camera. None for a fixed camera."""
        if self.settings.camera_pose:
            return None
        if self.settings.tracker_body:
            return self._named(self.settings.tracker_body, "tracker_body")
        names = (*self.tf.ancestors(camera_frame), "tracker")
        return next(filter(None, map(self.find, filter(None, names))), None)

    def target(self, camera_frame: str) -> str:
        if self.settings.target_body:
            return self._named(self.settings.target_body, "target_body")
        carrier = self.tracker(camera_frame) or self.find(self.settings.tracker_body or "tracker")
        others = [body for body in self.bodies if body != carrier]
        if len(others) == 1:
            return others[0]
        if not others:
            raise InputError("there is no motion capture of a target")
        raise InputError(
            f"cannot tell which of the rigid bodies {', '.join(others)} is the target; "
            "name it with --target-body (target_body), and the camera's with --tracker-body "
            "(tracker_body)"
        )

    def frame_of(self, tracker: str, camera_frame: str) -> str | None:
        """The tracker's name on TF, where the camera hangs from it."""
        return next(
            (x for x in self.tf.ancestors(camera_frame) if x and self.find(x) == tracker), None
        )

    def mount(self, tracker: str | None, camera_frame: str, stamp_ns: int) -> Array | None:
        """The optical frame in the tracker's body or, for a fixed camera, in the world."""
        if given := self.settings.camera_mount if tracker else self.settings.camera_pose:
            return poses.matrix(given)
        chain = self.tf.ancestors(camera_frame)
        if tracker:
            parent = self.frame_of(tracker, camera_frame)
        else:
            parent = self.world or chain[-1]
            linked = self.tf.ancestors(parent)[-1] == chain[-1] and (self.world or len(chain) > 1)
            parent = parent if linked else None
        if parent is None:
            raise InputError(
                f"TF does not say where the camera ({camera_frame or 'no frame'}) is "
                + (
                    f"on the body {tracker!r}; set camera_mount"
                    if tracker
                    else "and no body is called tracker; set tracker_body or camera_pose"
                )
                + ", or run `uav-detect calibrate`"
            )
        return self.tf.lookup(parent, camera_frame, stamp_ns + self.offset_ns)

    def world_from_camera(self, camera_frame: str, stamp_ns: int) -> Array | None:
        """None in a gap."""
        tracker = self.tracker(camera_frame)
        if tracker in self.unturned:
            raise InputError(
                f"{tracker!r} carries the camera, but its rotation is not measured; give it three "
                "or more markers"
            )
        mount = self.mount(tracker, camera_frame, stamp_ns)
        body = self.bodies[tracker].at(stamp_ns + self.offset_ns) if tracker else np.eye(4)
        return None if mount is None or body is None else body @ mount

    def frame_from_camera(self, frame: str, camera_frame: str, stamp_ns: int) -> Array | None:
        """The camera's pose in a fixed frame. The target's body plays no part in it."""
        settings = self.settings
        if not (settings.camera_mount or settings.camera_pose):
            linked = self.tf.lookup(frame, camera_frame, stamp_ns + self.offset_ns)
            if linked is not None or self.on_tf:
                return linked
        in_world = self.world_from_camera(camera_frame, stamp_ns)
        link = self.tf.lookup(frame, self.world or frame, stamp_ns + self.offset_ns)
        return None if in_world is None or link is None else link @ in_world

    def has_passed(self, camera_frame: str, stamp_ns: int) -> bool:
        """Whether both bodies have later poses, so that waiting cannot fill a gap at this stamp."""
        names = filter(None, (self.target(camera_frame), self.tracker(camera_frame)))
        return all((self.bodies[x].latest_ns or 0) > stamp_ns + self.offset_ns for x in names)

    def others(self, camera_frame: str, stamp_ns: int) -> dict[str, Array]:
        """Where the bodies but the target and the tracker are, in the optical frame."""
        names = self.bodies.keys() - {self.target(camera_frame), self.tracker(camera_frame)}
        if not names or (camera := self.world_from_camera(camera_frame, stamp_ns)) is None:
            return {}
        found = {name: self.bodies[name].at(stamp_ns + self.offset_ns) for name in names}
        return {x: (poses.inverse(camera) @ y)[:3, 3] for x, y in found.items() if y is not None}

    def truth(self, camera_frame: str, stamp_ns: int) -> Array | None:
        """camera_from_airframe, or None in a gap. With no rotation, its axes are the camera's."""
        target = self.target(camera_frame)
        body = self.bodies[target].at(stamp_ns + self.offset_ns)
        camera = self.world_from_camera(camera_frame, stamp_ns)
        if body is None or camera is None:
            return None
        pose, offset = np.asarray(poses.inverse(camera) @ body), self.settings.target_offset
        if target in self.unturned:
            pose[:3, :3] = np.eye(3)
        elif offset:
            pose = pose @ poses.matrix(offset)
        return pose
