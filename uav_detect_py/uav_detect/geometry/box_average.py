"""The thesis's estimator: Wei (2019), equations 2.6 and 2.9. It knows no distortion or attitude."""

import numpy as np

from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.camera import Camera
from uav_detect.geometry.fix import Fix
from uav_detect.records import Array, Box


def thesis_formula(box: Box, camera: Camera, airframe: Airframe) -> Array:
    """The middle of the airframe's near face."""
    depth = (camera.fx * airframe.width / box.width + camera.fy * airframe.height / box.height) / 2
    x, y = box.centre
    return np.array(
        [(x - camera.cx) * depth / camera.fx, (y - camera.cy) * depth / camera.fy, depth]
    )


def box_average(box: Box, camera: Camera, airframe: Airframe) -> Fix:
    position = thesis_formula(box, camera, airframe)
    position[2] += airframe.length / 2
    spread = position[2] * np.array([0.03, 0.02, 0.1])
    return Fix(position, np.eye(3), spread / 4, spread, spread / 2)
