"""The view frame, in which a drone's attitude does not depend on its place in the image."""

import math
from collections.abc import Sequence

import numpy as np

from uav_detect.geometry.camera import Camera
from uav_detect.records import Array


def attitude_in_view(view_from_body: Array) -> tuple[float, float, float, float]:
    """The body's up axis, and its yaw about that axis from the view's x axis."""
    forward, left, up = view_from_body.T.tolist()
    return up[0], up[1], up[2], math.atan2(-left[0], forward[0])


def view_from_body(up_x: float, up_y: float, up_z: float, yaw: float) -> Array:
    """The inverse of `attitude_in_view`, for a unit up axis."""
    level = max(math.hypot(up_y, up_z), 1e-9)
    first = (level, -up_x * up_y / level, -up_x * up_z / level)
    second = (0.0, up_z / level, -up_y / level)
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array(
        [
            (cos * a + sin * b, cos * b - sin * a, up)
            for a, b, up in zip(first, second, (up_x, up_y, up_z), strict=True)
        ]
    )


def normal_to(first: Sequence[float], second: Sequence[float]) -> list[float]:
    """The unit cross product. For one pair, NumPy is much slower."""
    (a, b, c), (u, v, w) = first, second
    x, y, z = b * w - c * v, c * u - a * w, a * v - b * u
    length = math.hypot(x, y, z) or math.nan
    return [x / length, y / length, z / length]


def view_through(z: Sequence[float], next_in_row: Sequence[float]) -> tuple[Array, float]:
    """camera_from_view along the ray `z`, and the angle between the two rays."""
    y = normal_to(z, next_in_row)
    return np.array([normal_to(y, z), y, z]).T, math.dist(z, next_in_row) or math.nan


def view_at(camera: Camera, point: Array) -> tuple[Array, Array, float]:
    """A point's pixel, camera_from_view there, and the angle that one pixel of its row spans."""
    pixel = camera.project(point)[0]
    return pixel, *view_through(*camera.rays(pixel + np.array([(0, 0), (1, 0)])).tolist())
