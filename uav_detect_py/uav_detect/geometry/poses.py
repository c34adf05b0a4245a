"""Rigid poses: 4 x 4 matrices, and x, y, z, qx, qy, qz, qw as messages and files have them.

SciPy's rotations cost more for one pose than the rest of a frame's geometry, and slow the start.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from uav_detect.records import Array

OPTICAL_FROM_AXES = (0.0, 0.0, 0.0, 0.5, -0.5, 0.5, 0.5)
"""From x forward and z up to the optical frame's z forward and y down."""


def matrix(pose: Sequence[float]) -> Array:
    tx, ty, tz, x, y, z, w = pose
    s = 2 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), tx],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), ty],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), tz],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def quaternion(rotation: Array) -> tuple[float, float, float, float]:
    x, y, z = cv2.Rodrigues(np.ascontiguousarray(rotation[:3, :3]))[0].ravel().tolist()
    angle = math.hypot(x, y, z)
    share = math.sin(angle / 2) / angle if angle else 0.5
    return x * share, y * share, z * share, math.cos(angle / 2)


def numbers(transform: Array) -> tuple[float, ...]:
    return (*transform[:3, 3].tolist(), *quaternion(transform))


def inverse(transform: Array) -> Array:
    result = np.eye(4)
    result[:3, :3] = transform[:3, :3].T
    result[:3, 3] = -transform[:3, 3] @ transform[:3, :3]
    return result


def between(first: Sequence[float], second: Sequence[float], share: float) -> list[float]:
    """The pose `share` of the way from the first to the second. Both have unit quaternions."""
    dot = sum(a * b for a, b in zip(first[3:], second[3:], strict=True))
    angle = math.acos(min(abs(dot), 1.0))
    keep, take = (
        (math.sin((1 - share) * angle), math.sin(share * angle))
        if angle > 1e-6
        else (1 - share, share)
    )
    take = math.copysign(take, dot)
    return [a + share * (b - a) for a, b in zip(first[:3], second[:3], strict=True)] + [
        keep * a + take * b for a, b in zip(first[3:], second[3:], strict=True)
    ]
