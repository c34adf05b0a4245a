"""Which rigid body is which, and from their poses, where the target is in the camera's frame."""

import math
from collections.abc import Sequence

import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry import poses
from uav_detect.geometry.history import PoseSeries, TransformHistory
from uav_detect.mocap.names import body_name, is_called, is_output
from uav_detect.records import Array
from uav_detect.settings import Settings

LIVE_HORIZON_S = 10.0
"""How far back a node remembers poses."""


class Rig:
    """Stamps given to its look-ups are images'. `time_offset` takes them to the bodies' clock."""

    def __init__(self, settings: Settings, horizon_s: float = math.inf) -> None:
        self._settings, self._horizon_s = settings, horizon_s
        self.offset_ns = round(settings.time_offset * 1e9)
        self.tf = TransformHistory(settings.max_gap, horizon_s)
        self._bodies: dict[str, PoseSeries] = {}
        self._aliases: dict[str, str] = {}
        self.world = ""
        """The frame that the bodies' poses are in."""

    def expect(self, name: str) -> PoseSeries:
        """Makes a body known before its first pose, so that another is not taken for it."""
        body = body_name(name)
        if body not in self._bodies:
            self._bodies[body] = PoseSeries(self._settings.max_gap, self._horizon_s)
        return self._bodies[body]

    def forget(self, name: str) -> None:
        self._bodies.pop(body_name(name), None)

    def add(
        self, name: str, stamp_ns: int, pose: Sequence[float], world: str = "", frame: str = ""
    ) -> bool:
        """A body's pose. `frame` is the body's own TF name, where its message has one."""
        self.world = world.strip("/") or self.world
        if frame:
            self._aliases[body_name(frame)] = body_name(name)
        return self.expect(name).add(stamp_ns, pose)

    @property
    def bodies(self) -> dict[str, PoseSeries]:
        """Those with topics of their own or, where there are none, those that move on TF."""
        if self._bodies:
            return self._bodies
        return {
            body_name(child): series
            for parent, child, series in self.tf.moving()
            if len(self.tf.ancestors(parent)) == 1 and not is_output(child, self._settings)
        }

    def _find(self, name: str) -> str | None:
        bodies = self.bodies
        exact = self._aliases.get(body_name(name), body_name(name))
        found = [exact] if exact in bodies else [body for body in bodies if is_called(body, name)]
        return found[0] if len(found) == 1 else None

    def _named(self, name: str, option: str) -> str:
        if body := self._find(name):
            return body
        raise InputError(
            f"{option} is {name!r}, but the rigid bodies are: {', '.join(self.bodies) or 'none'}"
        )

    def tracker(self, camera_frame: str) -> str | None:
        """The body that carries the camera. None for a fixed camera."""
        if self._settings.camera_pose:
            return None
        if self._settings.tracker_body:
            return self._named(self._settings.tracker_body, "tracker_body")
        names = (*self.tf.ancestors(camera_frame), "tracker")
        return next(filter(None, map(self._find, filter(None, names))), None)

    def target(self, camera_frame: str) -> str:
        if self._settings.target_body:
            return self._named(self._settings.target_body, "target_body")
        carrier = self.tracker(camera_frame) or self._find(self._settings.tracker_body or "tracker")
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
            (x for x in self.tf.ancestors(camera_frame) if x and self._find(x) == tracker), None
        )

    def mount(self, tracker: str | None, camera_frame: str, stamp_ns: int) -> Array | None:
        """The optical frame in the tracker's body or, for a fixed camera, in the world."""
        if given := self._settings.camera_mount if tracker else self._settings.camera_pose:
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
        mount = self.mount(tracker, camera_frame, stamp_ns)
        body = self.bodies[tracker].at(stamp_ns + self.offset_ns) if tracker else np.eye(4)
        return None if mount is None or body is None else body @ mount

    def frame_from_camera(self, frame: str, camera_frame: str, stamp_ns: int) -> Array | None:
        """The camera's pose in a fixed frame. The target's body plays no part in it."""
        settings = self._settings
        if not (settings.camera_mount or settings.camera_pose):
            linked = self.tf.lookup(frame, camera_frame, stamp_ns + self.offset_ns)
            if linked is not None or not self._bodies:
                return linked
        in_world = self.world_from_camera(camera_frame, stamp_ns)
        link = self.tf.lookup(frame, self.world or frame, stamp_ns + self.offset_ns)
        return None if in_world is None or link is None else link @ in_world

    def has_passed(self, camera_frame: str, stamp_ns: int) -> bool:
        """Whether both bodies have later poses, so that waiting cannot fill a gap at this stamp."""
        names = filter(None, (self.target(camera_frame), self.tracker(camera_frame)))
        return all(
            max(self.bodies[name].stamps_ns[-1:], default=0) > stamp_ns + self.offset_ns
            for name in names
        )

    def truth(self, camera_frame: str, stamp_ns: int) -> Array | None:
        """camera_from_airframe, or None in a gap."""
        body = self.bodies[self.target(camera_frame)].at(stamp_ns + self.offset_ns)
        camera = self.world_from_camera(camera_frame, stamp_ns)
        if body is None or camera is None:
            return None
        offset = self._settings.target_offset
        return np.asarray(poses.inverse(camera) @ (body @ poses.matrix(offset) if offset else body))
