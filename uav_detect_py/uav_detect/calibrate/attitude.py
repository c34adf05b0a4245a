"""How the airframe is turned in the body frame that the motion capture gave it."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from uav_detect.calibrate.flight import Motion, Sightings
from uav_detect.calibrate.statistics import independent, robust_sigma
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.locator import Sight
from uav_detect.geometry.shape import edge_planes
from uav_detect.records import Array, Observation

_GRAVITY = 9.81


def levelled(motion: Motion, up: Array) -> tuple[Rotation, float]:
    """body_from_airframe but for yaw, and its sigma. On average, thrust is along the up axis."""
    step = 0.1
    times = np.arange(motion.times[0] + step, motion.times[-1] - step, step)
    (before, _, early), (here, turn, valid), (after, _, late) = (
        motion.at(times + x) for x in (-step, 0, step)
    )
    valid &= early & late
    if valid.sum() < 10:
        return Rotation.identity(), math.inf
    thrust = turn.inv().apply((before - 2 * here + after) / step**2 + _GRAVITY * up)[valid]
    thrust /= np.linalg.norm(thrust, axis=1, keepdims=True)
    sigma = max(axis.std() / math.sqrt(independent(axis)) for axis in thrust.T)
    return Rotation.align_vectors([thrust.mean(axis=0)], [(0, 0, 1)])[0], float(sigma)


def planes_of(sightings: Sightings) -> Array:
    """The inward normals of each box's edges, [N, 4, 3], in the camera's frame."""

    def normals(sight: Sight, seen: Observation) -> Array:
        planes, view, _ = edge_planes(replace(seen, appearance=None), sight.camera)
        return np.asarray(planes @ view.T)

    return np.array([normals(*source) for source in sightings.sources])


def _reach(planes: Array, camera_from_airframe: Rotation, airframe: Airframe) -> Array:
    return np.asarray(-(planes @ camera_from_airframe.as_matrix() @ airframe.outline.T).min(axis=2))


def positions_at(planes: Array, camera_from_airframe: Rotation, airframe: Airframe) -> Array:
    """Where boxes put an airframe of known attitude, which is far closer than with none."""
    reach = _reach(planes, camera_from_airframe, airframe)
    return np.asarray((np.linalg.pinv(planes) @ reach[..., None])[..., 0])


def yaw_of(
    planes: Array, positions: Array, camera_from_level: Rotation, airframe: Airframe
) -> tuple[float, float]:
    """The yaw at which the outline's width follows the boxes' best, and its sigma."""
    widths = np.abs(np.einsum("nj,nj->n", planes[:, 0] + planes[:, 2], positions))
    square = abs(airframe.length / airframe.width - 1) < 0.03
    yaws = np.radians(np.arange(-45, 45, 1.0) if square else np.arange(-90, 90, 1.0))

    def gaps(yaw: float) -> Array:
        reach = _reach(
            planes[:, ::2], camera_from_level * Rotation.from_rotvec((0, 0, yaw)), airframe
        )
        ratio = np.log(widths / reach.sum(axis=1))
        return np.asarray(ratio - np.median(ratio))

    yaw = float(min(yaws, key=lambda yaw: np.abs(gaps(yaw)).mean()))
    left, slope = gaps(yaw), (gaps(yaw + 0.02) - gaps(yaw - 0.02)) / 0.04
    # Some yaw always fits best, even of a round drone, whose width says nothing of it.
    rivals = (gaps(yaw + math.pi / 4), np.log(widths / np.median(widths)))
    explained = all(np.abs(left).mean() < 0.75 * np.abs(x).mean() for x in rivals)
    sigma = robust_sigma(left) / (slope.std() + 1e-9) / math.sqrt(independent(left))
    return yaw, max(sigma, math.radians(0.5)) if explained else math.inf
