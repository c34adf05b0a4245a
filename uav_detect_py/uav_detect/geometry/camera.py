"""A lens: pixels to rays and back."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from uav_detect.errors import InputError
from uav_detect.records import Array, Box

_COEFFICIENTS = {"plumb_bob": (0, 4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
_OTHER_NAMES = {
    # librealsense now projects all three forwards. They differ only in the tangential terms' order.
    **{f"{x}brown_conrady": "plumb_bob" for x in ("", "inverse_", "modified_")},
    **dict.fromkeys(("fisheye", "kannala_brandt4"), "equidistant"),
}
_SHORTEST_FOCAL = 0.08
"""As a share of the picture's longer side: 160 degrees for a pinhole, and more for a fisheye."""
_FARTHEST_CENTRE = 0.12
"""From the picture's middle, as a share of its side. Real lenses keep within about half of this."""
_log = logging.getLogger("uav_detect")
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

    def _fisheye_radius(self, angle: Array) -> Array:
        """In focal lengths. OpenCV's fisheye functions go through a plane, so end at 90 degrees."""
        return np.asarray(angle * np.polyval([*self._coefficients[::-1], 1], angle * angle))

    @cached_property
    def _fisheye_table(self) -> tuple[Array, Array]:
        """Radii and their angles from the axis, for as far as the polynomial keeps rising."""
        angles = np.linspace(0, np.pi, 16384)
        radii = self._fisheye_radius(angles)
        end = 1 + np.argmax(np.diff(radii, append=-np.inf) <= 0)
        return radii[:end], angles[:end]

    def covers(self, box: Box) -> bool:
        """False where the box passes the rim of a fisheye's model, which has no rays beyond."""
        if self.model != "equidistant":
            return True
        x, y = (
            max(self.cx - box.left, box.right - self.cx),
            max(self.cy - box.top, box.bottom - self.cy),
        )
        return bool(np.hypot(x / self.fx, y / self.fy) < self._fisheye_table[0][-1])

    def rays(self, pixels: Array) -> Array:
        """Unit vectors, [N, 3], through pixels, [N, 2]."""
        pixels = np.asarray(pixels, float).reshape(-1, 1, 2)
        rays = np.empty((len(pixels), 3))
        if self.model == "equidistant":
            flat = (pixels[:, 0] - (self.cx, self.cy)) / (self.fx, self.fy)
            radius = np.hypot(*flat.T).clip(1e-12)
            angle = np.interp(radius, *self._fisheye_table)
            rays[:, :2], rays[:, 2] = flat * (np.sin(angle) / radius)[:, None], np.cos(angle)
        else:
            flat = _undistort(
                pixels, self.matrix, self._coefficients, R=_UNTURNED, P=_UNTURNED, criteria=_UNTIL
            )
            rays[:, :2], rays[:, 2] = flat[:, 0], 1
            rays /= np.sqrt((rays * rays).sum(axis=1, keepdims=True))
        return rays @ np.reshape(self.rectification, (3, 3)) if self.rectification else rays

    def project(self, points: Array) -> Array:
        """Pixels, [N, 2], of points, [N, 3], in front of the camera unless it is a fisheye."""
        points = np.asarray(points, float).reshape(-1, 3)
        if self.rectification:
            points = points @ np.reshape(self.rectification, (3, 3)).T
        if self.model == "equidistant":
            aside = np.hypot(*points[:, :2].T).clip(1e-12)
            zoom = self._fisheye_radius(np.arctan2(aside, points[:, 2])) / aside
            return np.asarray(
                points[:, :2] * zoom[:, None] * (self.fx, self.fy) + (self.cx, self.cy)
            )
        pixels = cv2.projectPoints(
            np.ascontiguousarray(points)[:, None], _ORIGIN, _ORIGIN, self.matrix, self._coefficients
        )[0]
        return np.asarray(pixels[:, 0])

    def sees(self, point: Array) -> bool:
        if not (point[2] > 0 or self.model == "equidistant"):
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

    @property
    def _k(self) -> Sequence[float]:
        return self.k if any(self.k) else [x for at, x in enumerate(self.p) if at % 4 < 3]

    def doubt(self) -> str:
        """Why a lens that `camera` accepts may still be wrong; empty if nothing says so."""
        fx, _, cx, _, fy, cy, *_ = self._k
        shares = np.divide((cx, cy), (self.width, self.height))
        if np.abs(shares - 0.5).max() <= _FARTHEST_CENTRE:
            uneven = f"{self.source} has the focal lengths {fx:g} and {fy:g}; few lenses differ so"
            return uneven * (not 2 / 3 < fx / fy < 3 / 2)
        binned = np.abs(shares * np.maximum(self.binning, 1) - 0.5).max() <= _FARTHEST_CENTRE
        return (
            f"{self.source} has its centre at ({cx:.0f}, {cy:.0f}), far from the middle of "
            f"{self.width}x{self.height}: K seems to be "
            + ("binned already" if binned else "for another resolution")
            + ", so positions may be far off; pass the right one with --camera FILE or camera:=FILE"
        )

    @cached_property
    def _fault(self) -> str:
        """What makes this lens impossible. Being cached, it says its doubt only once."""
        fx, _, cx, below, fy, cy, *last = self._k
        if not np.allclose([below, *last], (0, 0, 0, 1), atol=1e-6):
            return "a matrix K that is not fx, 0, cx, 0, fy, cy, 0, 0, 1; is it transposed?"
        if min(fx, fy) < _SHORTEST_FOCAL * max(self.width, self.height):
            return f"a focal length of {min(fx, fy):g}; it must be in pixels"
        if not (0 < cx < self.width and 0 < cy < self.height):
            return (
                f"its centre at ({cx:.0f}, {cy:.0f}), outside its picture of {self.width}x"
                f"{self.height}; is K for another resolution?"
            )
        if doubt := self.doubt():
            _log.warning("%s", doubt)
        return ""

    def camera(
        self, rectified: bool, image_size: tuple[int, int] | None = None, checked: bool = True
    ) -> Camera:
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
        model = self.model.lower().replace(" ", "_") or "plumb_bob"
        model, distortion = _OTHER_NAMES.get(model, model), tuple(map(float, self.d))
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
        if checked and self._fault:
            raise InputError(f"{self.source} has {self._fault}")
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
