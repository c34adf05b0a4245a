"""Which rigid body is which, and from their poses, where the target is in the camera's frame."""

import logging
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry import poses
from uav_detect.mocap.bodies import Bodies
from uav_detect.mocap.names import names_a_system
from uav_detect.mocap.up_axis import TO_Z_UP, body_from_airframe, up_axis
from uav_detect.records import Array
from uav_detect.settings import Settings

_log = logging.getLogger("uav_detect")
LIVE_HORIZON_S = 10.0
"""How far back a node remembers poses."""
_AROUND_NS = [0, *(round(side * 1e8 * 1.2**n) for n in range(40) for side in (-1, 1))]


def _mean(pose_at: Callable[[int], Array | None], stamp_ns: int) -> Array:
    """Of the poses within two minutes of a stamp that has one."""
    found = (pose_at(stamp_ns + step_ns) for step_ns in _AROUND_NS)
    return np.asarray(np.mean([x for x in found if x is not None], axis=0))


class Rig(Bodies):
    """Stamps given to its look-ups are images'. `time_offset` takes them to the bodies' clock."""

    def __init__(self, settings: Settings, horizon_s: float = math.inf) -> None:
        super().__init__(settings, horizon_s)
        self.offset_ns = round(settings.time_offset * 1e9)
        self._said: set[str] = set()
        self._level_from_frame: dict[str, Array] = {}
        self._body_from_airframe: Array | None = None

    def _warn_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            _log.warning("%s", text)

    def _is_frozen(self, body: str, stamp_ns: int) -> bool:
        if frozen := self.bodies[body].freezes.covers(stamp_ns + self.offset_ns):
            self._warn_once(
                f"the pose of {body} freezes in mid-motion, as when its markers are hidden; that "
                "is taken as a gap"
            )
        return frozen

    def _pose(self, body: str, stamp_ns: int) -> Array | None:
        frozen = self._is_frozen(body, stamp_ns)
        return None if frozen else self.bodies[body].at(stamp_ns + self.offset_ns)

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
        body = self._pose(tracker, stamp_ns) if tracker else np.eye(4)
        return None if mount is None or body is None else body @ mount

    def frame_from_camera(self, frame: str, camera_frame: str, stamp_ns: int) -> Array | None:
        """The camera's pose in a fixed frame, turned so that z is up. The target plays no part."""
        pose_at = partial(self._frame_from_camera, frame, camera_frame)
        if (pose := pose_at(stamp_ns)) is None:
            return None
        if frame not in self._level_from_frame:
            carrier = self._carrier(camera_frame) if frame.strip("/") == self.world else None
            known = carrier and self._pose(carrier, stamp_ns) is not None
            bodies = [_mean(partial(self._pose, carrier), stamp_ns)] if carrier and known else []
            axis = up_axis(frame, _mean(pose_at, stamp_ns), bodies, self.settings)
            self._level_from_frame[frame] = TO_Z_UP[axis]
        return np.asarray(self._level_from_frame[frame] @ pose)

    def _carrier(self, camera_frame: str) -> str | None:
        """The tracker, if it has poses. TF alone may place the camera."""
        named = self.settings.tracker_body
        return self.find(named) if named else self.tracker(camera_frame)

    def _frame_from_camera(self, frame: str, camera_frame: str, stamp_ns: int) -> Array | None:
        settings = self.settings
        # A robot's odometry on TF may truly stop dead.
        captured = not self.on_tf or names_a_system(self.world)
        carrier = self._carrier(camera_frame) if captured else None
        if carrier and self._is_frozen(carrier, stamp_ns):
            return None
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
        body = self._pose(target, stamp_ns)
        camera = self.world_from_camera(camera_frame, stamp_ns)
        if body is None or camera is None:
            return None
        if (
            self._estimated
            and not self.on_tf
            and (names := self._estimated & {target, self.tracker(camera_frame)})
        ):
            self._warn_once(
                f"the poses of {' and '.join(sorted(names))} are taken for motion capture; if they "
                "are a drone's own odometry, they are no truth"
            )
        pose, offset = np.asarray(poses.inverse(camera) @ body), self.settings.target_offset
        if target in self.unturned:
            pose[:3, :3] = np.eye(3)
            return pose
        turn = poses.matrix(offset) if offset else self._upright(camera_frame, stamp_ns)
        return np.asarray(pose @ turn)

    def _upright(self, camera_frame: str, stamp_ns: int) -> Array:
        """body_from_airframe where no target_offset gives it."""
        if self._body_from_airframe is None:
            camera = _mean(partial(self.world_from_camera, camera_frame), stamp_ns)
            names = filter(None, (self.target(camera_frame), self.tracker(camera_frame)))
            bodies = [_mean(partial(self._pose, x), stamp_ns) for x in names]
            axis = up_axis(self.world, camera, bodies, self.settings)
            self._body_from_airframe = body_from_airframe(axis, bodies[0])
        return self._body_from_airframe
