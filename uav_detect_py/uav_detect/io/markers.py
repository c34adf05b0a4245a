"""RViz markers: each target's 95 % region and label, and trails."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from uav_detect.geometry.poses import quaternion
from uav_detect.io.ros_messages import set_pose, set_xyz
from uav_detect.records import INSIDE_95, Array, Target

ESTIMATE, TRUTH = (0.1, 0.6, 1.0), (0.2, 0.9, 0.3)
_Colour = tuple[float, float, float]


def _marker(
    head: Header, kind: int, group: str, key: int, colour: _Colour, opacity: float = 1.0
) -> Marker:
    red, green, blue = colour
    return Marker(
        header=head,
        ns=group,
        id=key,
        type=kind,
        color=ColorRGBA(r=red, g=green, b=blue, a=opacity),
        lifetime=Duration(nanosec=300_000_000),
    )


def target_markers(head: Header, targets: Sequence[Target]) -> list[Marker]:
    markers = []
    for target in targets:
        key = target.observation.id
        variances, axes = np.linalg.eigh(target.covariance[:3, :3])
        region = _marker(
            head, Marker.SPHERE, "95 % region", key, ESTIMATE, 0.6 if target.measured else 0.25
        )
        set_pose(region.pose, (*target.position, *quaternion(axes * np.linalg.det(axes))))
        set_xyz(region.scale, 2 * np.sqrt(INSIDE_95 * np.abs(variances)))
        label = _marker(head, Marker.TEXT_VIEW_FACING, "label", key, (1.0, 1.0, 1.0))
        set_xyz(label.pose.position, target.position - (0, 0.25, 0))
        label.text, label.scale.z = f"{key}:{math.hypot(*target.position):.2f}m", 0.1
        markers += [region, label]
    return markers


class Trail:
    def __init__(self, name: str, colour: _Colour) -> None:
        self._name, self._colour = name, colour
        self._points: deque[Point] = deque(maxlen=150)

    def extended(self, head: Header, position: Array) -> Marker:
        self._points.append(Point())
        set_xyz(self._points[-1], position)
        marker = _marker(head, Marker.SPHERE_LIST, self._name, 0, self._colour)
        marker.points = list(self._points)
        set_xyz(marker.scale, (0.015,) * 3)
        return marker
