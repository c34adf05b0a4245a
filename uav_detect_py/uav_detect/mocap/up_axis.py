"""Which way is up in a motion capture's world. ROS has z up, Motive y, and autopilots z down."""

import logging
from collections.abc import Sequence

import numpy as np

from uav_detect.records import Array
from uav_detect.settings import Settings

_log = logging.getLogger("uav_detect")
TO_Z_UP = {
    "z up": np.eye(4),
    "y up": np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]),
    "z down": np.diag([1.0, -1, -1, 1]),
}
"""The turn about x that gives each kind of frame a z that points up."""
_ALONG, _SQUARELY, _STEADIER = 0.7, 0.9, 0.03


def _judged(camera: Array, up: Array, bodies: Sequence[Array], sure: bool) -> str | None:
    """From mean poses. None if y and z both fit.

    Unless its up is `sure`, the camera may lie on its side, or look at the floor. But a multirotor
    stays level as it turns, so its steadiest axis is the vertical.
    """
    # An upside-down camera in a z-up world is still above the floor.
    if up[2] < -_ALONG and (sure or camera[2, 3] < 0):
        return "z down"
    if up[1] < _ALONG:
        return "z up"
    steadiness = [x.diagonal()[1:3] for x in bodies]
    if sure or any(y > max(z + _STEADIER, _SQUARELY) for y, z in steadiness):
        return "y up"
    if any(z > max(y + _STEADIER, _SQUARELY) for y, z in steadiness):
        return "z up"
    return None if abs(camera[2, 2]) > _SQUARELY else "y up"


def up_axis(frame: str, camera: Array, bodies: Sequence[Array], settings: Settings) -> str:
    """A key of TO_Z_UP. The camera's and the bodies' poses in the frame are means over time."""
    given = settings.camera_up
    up = np.divide(given, np.linalg.norm(given)) if any(given) else np.array([0, -1, 0])
    axis = _judged(camera, camera[:3, :3] @ up, bodies, any(given))
    if axis != "z up" and not any(given):
        _log.warning(
            "by the camera's pose, %s %s; if the camera is not upright, set camera_up",
            frame or "the motion capture's world",
            f"has {axis}, which is allowed for" if axis else "may have y up, but z is taken as up",
        )
    return axis or "z up"


def body_from_airframe(world_up: str, body: Array) -> Array:
    """A body is defined level, so it has its world's axes, unless its mean pose shows otherwise."""
    turn = TO_Z_UP[world_up]
    return turn.T if (turn @ body @ turn.T)[2, 2] > _ALONG else np.eye(4)
