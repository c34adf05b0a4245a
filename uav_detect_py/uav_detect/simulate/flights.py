"""Where the two drones are over time, in the patterns that the two papers flew."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from uav_detect.geometry import poses
from uav_detect.geometry.camera import Camera
from uav_detect.records import Array

MOUNT = (0.191, 0.0, 0.0, 0.5, -0.5, 0.5, -0.5)
"""The thesis's camera on its tracker: ahead of the centre, and looking forward."""
_GRAVITY, _DRAG = 9.81, 0.3


class Pattern(NamedTuple):
    depth: float
    side: float
    height: float
    """How far the target roams along each axis, from 0 to 1."""
    spin: float
    """Radians a second."""
    pace: float
    pan: float = 0.0
    """How far the tracker turns, in radians, with the target going round it."""


PATTERNS = {
    "side_height": Pattern(0.05, 1, 1, 0.0, 1.0),
    "depth": Pattern(1, 0.1, 0.1, 0.0, 1.0),
    "rotation": Pattern(0.05, 0.1, 0.1, 0.9, 1.0),
    "complex": Pattern(1, 1, 1, 0.5, 1.1),
    "calm": Pattern(0.4, 0.6, 0.6, 0.1, 0.5),
    "agile": Pattern(1, 1, 1, 1.5, 2.4),
    "moving_background": Pattern(0.5, 0.6, 0.6, 0.3, 0.9, 0.7),
}


class _Wave:
    """A smooth wander between -1 and 1 on each of some channels."""

    def __init__(self, rng: Generator, channels: int, pace: float) -> None:
        self._rates = pace * rng.uniform(0.8, 1.2, (channels, 2)) * (0.8, 1.7)
        self._phases = rng.uniform(0, 2 * math.pi, (channels, 2))

    def __call__(self, time_s: float) -> Array:
        return np.asarray(np.sin(self._rates * time_s + self._phases) @ (0.75, 0.25))


def _turn(yaw: float) -> Array:
    return np.asarray(cv2.Rodrigues(np.array([0.0, 0.0, yaw]))[0])


class Flight:
    """The target stays in the camera's view, about `distance` ahead of it."""

    def __init__(
        self, rng: Generator, pattern: Pattern, camera: Camera, size: float, distance: float
    ) -> None:
        self._pattern, self._distance = pattern, distance
        self._roam, self._hover = _Wave(rng, 4, pattern.pace), _Wave(rng, 6, 1.3)
        self._pan, self._yaw = _Wave(rng, 1, 0.4), rng.uniform(-math.pi, math.pi)
        left, top = camera.rays(np.array([(0, camera.cy), (camera.cx, 0)]))
        half_view = np.minimum(np.abs([left[0] / left[2], top[1] / top[2]]), 1.0)
        margin = size * np.array([0.65, 0.3]) / (0.75 * distance) + 0.06
        self._reach = np.maximum(half_view - margin, 0) * (pattern.side, pattern.height)

    def _heading(self, time_s: float) -> float:
        return self._pattern.pan * float(self._pan(time_s)[0])

    def _tracker_position(self, time_s: float) -> Array:
        return np.asarray((0, 0, 1.2) + 0.012 * self._distance * self._hover(time_s)[:3])

    def _target_position(self, time_s: float) -> Array:
        depth, side, height, _ = self._roam(time_s)
        ahead = self._distance * (1 + 0.25 * self._pattern.depth * depth)
        offset = (MOUNT[0] + ahead, *(ahead * self._reach * (side, height)))
        return np.asarray((0, 0, 1.2) + _turn(self._heading(time_s)) @ offset)

    def world_from_tracker(self, time_s: float) -> Array:
        pose, wobble = np.eye(4), self._hover(time_s)[3:] * (0.015, 0.015, 0.035)
        pose[:3, :3] = _turn(self._heading(time_s)) @ cv2.Rodrigues(wobble)[0]
        pose[:3, 3] = self._tracker_position(time_s)
        return pose

    def world_from_camera(self, time_s: float) -> Array:
        return np.asarray(self.world_from_tracker(time_s) @ poses.matrix(MOUNT))

    def world_from_target(self, time_s: float) -> Array:
        """A multirotor's thrust is along its up axis, so it leans into its acceleration."""
        step = 0.01
        before, here, after = (
            self._target_position(time_s + offset) for offset in (-step, 0, step)
        )
        thrust = (before - 2 * here + after) / step**2 + _DRAG * (after - before) / (2 * step)
        thrust[2] = max(thrust[2] + _GRAVITY, 2.0)
        up = thrust / np.linalg.norm(thrust)
        yaw = self._yaw + self._pattern.spin * time_s + 0.15 * self._roam(time_s)[3]
        left = np.cross(up, _turn(yaw)[:, 0])
        left /= np.linalg.norm(left)
        pose = np.eye(4)
        pose[:3] = np.column_stack([np.cross(left, up), left, up, here])
        return pose
