"""The example follower's control law."""

import math

import numpy as np

from uav_detect.records import Array, Target
from uav_detect.settings import Settings

_MAX_YAW_RATE = 1.0


def largest_sigma(target: Target) -> float:
    """The position's standard deviation in its worst direction."""
    return math.sqrt(np.linalg.norm(target.covariance[:3, :3], 2))


def pursue(position: Array, settings: Settings) -> tuple[Array, float]:
    """The velocity (forward, left, up) and yaw rate that face a target and keep level with it."""
    right, down, forward = position.tolist()
    bearing, gain = math.atan2(-right, forward), settings.follow_gain
    closing = math.hypot(right, forward) - settings.follow_distance
    velocity = gain * np.array([closing * math.cos(bearing), closing * math.sin(bearing), -down])
    velocity *= min(settings.max_speed / (math.hypot(*velocity) + 1e-12), 1.0)
    return velocity, min(max(2 * gain * bearing, -_MAX_YAW_RATE), _MAX_YAW_RATE)
