"""Where an airframe must be for its outline to touch the four edges of a box.

Each edge is a plane through the camera's centre, with an inward normal n. The outline touches it
where n . position = h, the outline's reach against n. For one attitude that is linear in the
position, so many attitudes are solved at once and weighed by how well they fit.
"""

from dataclasses import replace
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import cv2
import numpy as np

from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.camera import Camera
from uav_detect.records import Array, Box

_TILTS = np.array([0.02, 0.05, 0.1, 0.25])
"""The spread of tilt, in radians, in each style of flight from hovering to agile."""
STYLE_SHARES = np.array([0.2, 0.3, 0.35, 0.15])
STYLE_OF = np.repeat(np.arange(len(_TILTS)), 64)
"""The style of each attitude that is tried."""


class OutlineFit(NamedTuple):
    position: Array
    covariance: Array
    """From the attitudes that fit."""
    noise: Array
    """The covariance from the edges' own errors."""
    weights: Array
    """How likely each attitude is."""


def _rotation(x: float, y: float, z: float) -> Array:
    return np.asarray(cv2.Rodrigues(np.array([x, y, z], float))[0])


@lru_cache(8)
def any_attitude(airframe: Airframe) -> Array:
    """The outline at attitudes spread as a flying drone's are: [3, points, attitudes], z up."""
    # Multiples of these irrationals fill a cube more evenly than random draws would.
    draws = (
        0.5 + np.outer(np.arange(len(STYLE_OF) // 2), 1.2207440846057596 ** -np.arange(1, 4))
    ) % 1
    rotations = []
    for spread, (yaw, *tilt) in zip(_TILTS[STYLE_OF[::2]], draws, strict=True):
        x, y = (spread * NormalDist().inv_cdf(share) for share in tilt)
        rotations += [
            _rotation(s * x, s * y, 0) @ _rotation(0, 0, s * np.pi * yaw) for s in (1, -1)
        ]
    return np.ascontiguousarray(np.einsum("kij,mj->imk", rotations, airframe.outline), np.float32)


def reach_of_any(airframe: Airframe, normals_level: Array) -> Array:
    """[planes, attitudes], for normals in a z-up frame."""
    points = any_attitude(airframe)
    along = -normals_level.astype(np.float32) @ points.reshape(3, -1)
    return np.asarray(along.reshape(len(normals_level), *points.shape[1:]).max(axis=1))


_NUDGES = np.array(
    [(0, 0, 0)] * 2 + [(2, 0, 0), (-2, 0, 0), (0, 2, 0), (0, -2, 0), (0, 0, 2), (0, 0, -2)], float
)
"""Eight turns with unit variance about each of the body's axes."""
_CROSS = np.array([np.cross(np.eye(3), axis).T for axis in np.eye(3)]).reshape(3, 9)


@lru_cache(8)
def _square_outline(airframe: Airframe) -> Array:
    """A yaw that is known up to a quarter turn cannot tell the length from the width."""
    return replace(airframe, length=airframe.size, width=airframe.size).outline


def reach_of_known(
    airframe: Airframe, normals_body: Array, tilt_sigma: float, yaw_sigma: float
) -> Array:
    """[planes, attitudes], about an estimated attitude."""
    turns = _NUDGES * (min(tilt_sigma, 0.3), min(tilt_sigma, 0.3), min(yaw_sigma, 0.35))
    half = (turns / 2 @ _CROSS).reshape(-1, 3, 3)
    # Cayley's form of a rotation, which is exact in length and close in angle.
    once = normals_body @ half
    turned = (
        normals_body + (once + once @ half) * (2 / (1 + (turns**2).sum(axis=1) / 4))[:, None, None]
    )
    return np.asarray(-(turned @ _square_outline(airframe).T).min(axis=2).T)


def fit(normals: Array, reach: Array, sigmas: Array, prior: Array | float = 1.0) -> OutlineFit:
    """Solves normals @ position = reach for each column of `reach`. Sigmas are in metres."""
    weighted = normals / sigmas[:, None]
    noise = cv2.invert(weighted.T @ weighted)[1]
    wanted = reach / sigmas[:, None]
    positions = noise @ weighted.T @ wanted
    misfit = ((weighted @ positions - wanted) ** 2).sum(axis=0)
    # Student's t with 4 degrees of freedom: a wrong edge must not pick one wild attitude.
    weights = prior * (1 + misfit / 4) ** -2.5
    weights /= weights.sum()
    position = positions @ weights
    offsets = positions - position[:, None]
    return OutlineFit(position, (offsets * weights) @ offsets.T, noise, weights)


def outline_box(camera_from_airframe: Array, camera: Camera, airframe: Airframe) -> Box | None:
    """None where the airframe's centre is out of view, or it is too close to be drawn."""
    centre = camera_from_airframe[:3, 3]
    points = airframe.outline @ camera_from_airframe[:3, :3].T + centre
    ahead = centre / (np.linalg.norm(centre) or 1) if camera.model == "equidistant" else (0, 0, 1)
    if not camera.sees(centre) or (points @ ahead).min() < 0.2 * airframe.size:
        return None
    return Box.bounding(camera.project(points))
