"""The view frame, in which a drone's attitude does not depend on its place in the image."""

import math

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


def view_through(ray: Array, next_in_row: Array) -> tuple[Array, float]:
    """camera_from_view, and the angle between the two rays."""
    z, other = ray.tolist(), next_in_row.tolist()
    along = sum(a * b for a, b in zip(z, other, strict=True))
    x = [b - along * a for a, b in zip(z, other, strict=True)]
    angle = math.hypot(*x) or math.nan
    x = [value / angle for value in x]
    y = [z[1] * x[2] - z[2] * x[1], z[2] * x[0] - z[0] * x[2], z[0] * x[1] - z[1] * x[0]]
    return np.array([x, y, z]).T, angle


def view_at(camera: Camera, point: Array) -> tuple[Array, Array, float]:
    """A point's pixel, camera_from_view there, and the angle that one pixel of its row spans."""
    pixel = camera.project(point)[0]
    return pixel, *view_through(*camera.rays(pixel + np.array([(0, 0), (1, 0)])))
