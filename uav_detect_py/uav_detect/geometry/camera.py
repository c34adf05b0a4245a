"""A lens: pixels to rays and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from uav_detect.errors import InputError
from uav_detect.records import Array

_COEFFICIENTS = {"plumb_bob": (0, 4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-5)
_ORIGIN, _UNTURNED = np.zeros(3), np.eye(3)
# Five iterations, the default, are too few for a wide lens. OpenCV 4, which Jazzy's NumPy holds us
# to, takes other criteria only under this second name.
_undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


@dataclass(frozen=True)
class Camera:
    """The lens of the images at hand, raw or rectified. Points are in the optical frame."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    model: str = "plumb_bob"
    rectification: tuple[float, ...] = ()
    """rectified_from_optical, row by row; empty for none."""

    @cached_property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    @cached_property
    def _coefficients(self) -> Array:
        return np.array(self.distortion or (0, 0, 0, 0), float)

    def rays(self, pixels: Array) -> Array:
        """Unit vectors, [N, 3], through pixels, [N, 2]."""
        pixels = np.asarray(pixels, float).reshape(-1, 1, 2)
        if self.model == "equidistant":
            flat = cv2.fisheye.undistortPoints(
                pixels, self.matrix, self._coefficients, criteria=_UNTIL
            )
        else:
            flat = _undistort(
                pixels, self.matrix, self._coefficients, R=_UNTURNED, P=_UNTURNED, criteria=_UNTIL
            )
        rays = np.empty((len(flat), 3))
        rays[:, :2], rays[:, 2] = flat[:, 0], 1
        rays /= np.sqrt((rays * rays).sum(axis=1, keepdims=True))
        return rays @ np.reshape(self.rectification, (3, 3)) if self.rectification else rays

    def project(self, points: Array) -> Array:
        """Pixels, [N, 2], of points, [N, 3], in front of the camera."""
        points = np.asarray(points, float).reshape(-1, 3)
        if self.rectification:
            points = points @ np.reshape(self.rectification, (3, 3)).T
        project = cv2.fisheye.projectPoints if self.model == "equidistant" else cv2.projectPoints
        pixels = project(
            np.ascontiguousarray(points)[:, None], _ORIGIN, _ORIGIN, self.matrix, self._coefficients
        )[0]
        return np.asarray(pixels[:, 0])

    def sees(self, point: Array) -> bool:
        if not point[2] > 0:
            return False
        x, y = self.project(point)[0]
        if not (-0.5 <= x <= self.width - 0.5 and -0.5 <= y <= self.height - 0.5):
            return False
        # A distortion polynomial folds points far outside the view back into the image.
        return bool(self.rays(np.array([x, y]))[0] @ point > 0.995 * np.linalg.norm(point))


@dataclass(frozen=True)
class Calibration:
    """What a CameraInfo message or a calibration file says."""

    width: int
    height: int
    k: Sequence[float]
    d: Sequence[float] = ()
    model: str = "plumb_bob"
    r: Sequence[float] = ()
    p: Sequence[float] = ()
    binning: tuple[int, int] = (1, 1)
    roi: tuple[int, int, int, int] = (0, 0, 0, 0)
    """Left, top, width and height on the sensor; a zero size means all of it."""
    source: str = "camera_info"

    @property
    def image_size(self) -> tuple[int, int]:
        return (
            (self.roi[2] or self.width) // max(self.binning[0], 1),
            (self.roi[3] or self.height) // max(self.binning[1], 1),
        )

    def camera(self, rectified: bool, image_size: tuple[int, int] | None = None) -> Camera:
        """The lens of raw or rectified images, which must be of the calibration's size."""
        if len(self.k) != 9 or len(self.p) not in (0, 12) or len(self.r) not in (0, 9):
            raise InputError(
                f"{self.source} needs 9 numbers in K, and 9 in R and 12 in P if it has them"
            )
        if rectified and not any(self.p):
            raise InputError(
                f"{self.source} has no projection matrix P, which rectified images need"
            )
        fx, cx, fy, cy = (
            (self.p[i] for i in (0, 2, 5, 6)) if rectified else (self.k[i] for i in (0, 2, 4, 5))
        )
        if not (np.isfinite([*self.k, *self.d, *self.r, *self.p]).all() and fx > 0 and fy > 0):
            raise InputError(
                f"{self.source} holds no calibration (focal length {fx:g}); "
                "calibrate the camera with ROS's camera_calibration"
            )
        model, distortion = self.model or "plumb_bob", tuple(map(float, self.d))
        if rectified or (model != "equidistant" and not any(distortion)):
            model, distortion = "plumb_bob", ()
        elif model not in _COEFFICIENTS:
            raise InputError(
                f"{self.source} has the lens model {model!r}; known are {', '.join(_COEFFICIENTS)}"
            )
        elif model == "equidistant" and len(distortion) == 5 and not distortion[4]:
            distortion = distortion[:4]
        elif len(distortion) not in (
            _COEFFICIENTS[model] + _COEFFICIENTS["rational_polynomial"] * (model == "plumb_bob")
        ):
            raise InputError(
                f"{self.source} has {len(distortion)} distortion coefficients, which {model} does "
                "not"
            )

        (left, top), size = self.roi[:2], self.image_size
        bin_x, bin_y = (max(step, 1) for step in self.binning)
        if min(size) <= 0:
            raise InputError(f"{self.source} gives no image size")
        if image_size and image_size != size:
            hint = "they look rotated, so " * (image_size == size[::-1])
            raise InputError(
                f"{self.source} is for {size[0]}x{size[1]} but images are "
                f"{image_size[0]}x{image_size[1]}; {hint}"
                "pass the calibration for this resolution with --camera FILE or camera:=FILE"
            )
        turned = rectified and any(self.r) and not np.allclose(self.r, np.eye(3).ravel())
        # Binned pixel 0 lies in the middle of the sensor pixels that it joins.
        cx, cy = (cx - left + 0.5) / bin_x - 0.5, (cy - top + 0.5) / bin_y - 0.5
        return Camera(
            *size,
            fx / bin_x,
            fy / bin_y,
            cx,
            cy,
            distortion,
            model,
            tuple(self.r) if turned else (),
        )
