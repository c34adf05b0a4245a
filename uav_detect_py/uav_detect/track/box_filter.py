"""A Kalman filter on a box's centre, velocity and log size, in pixels and seconds."""

import math

from uav_detect.records import Array, Box
from uav_detect.track.tuning import TUNING

_SMALLEST_UNIT_PX, _SMALL_PX = 24, 8
"""A far drone jitters by more of its size, and a few pixels say little of size."""
_CENTRE_SIGMA, _SIZE_SIGMA, _SIZE_DRIFT = 0.05, 0.25, 0.15
_LEAST_GATE = (0.35, 0.27)
"""Added to the gate's sigmas of centre and log size, for boxes of a part or of a neighbour too."""
_CAMERA_DOUBT = 0.5
"""The share of the camera's motion that may not apply at the drone's depth."""


class BoxFilter:
    """Both axes share one covariance, so it is three numbers. Sigmas are in the box's size."""

    def __init__(self, box: Box) -> None:
        (self._x, self._y), self._vx, self._vy = box.centre, 0.0, 0.0
        self._width, self._height = max(box.width, 1e-3), max(box.height, 1e-3)
        self._coupling, self._swept = 1.0, (0.0, 0.0)
        """How far the box moves with the background: not at all where the camera follows it."""
        self._pp, self._pv = (_CENTRE_SIGMA * self._unit) ** 2, 0.0
        self._vv, self._size_variance = (TUNING.first_speed * self._unit) ** 2, _SIZE_SIGMA**2

    @property
    def _unit(self) -> float:
        return max(self._width, self._height, _SMALLEST_UNIT_PX)

    @property
    def box(self) -> Box:
        return Box.around(self._x, self._y, self._width, self._height)

    def predict(self, elapsed_s: float, camera_motion: Array | None) -> None:
        """`camera_motion` is the homography from the last frame to this one."""
        self._swept = (0.0, 0.0)
        if camera_motion is not None:
            x, y, w = (camera_motion @ (self._x, self._y, 1)).tolist()
            self._swept = dx, dy = x / w - self._x, y / w - self._y
            self._pp += _CAMERA_DOUBT**2 * (dx**2 + dy**2)
            self._x, self._y = self._x + self._coupling * dx, self._y + self._coupling * dy
        t, noise = elapsed_s, (TUNING.agility * self._unit) ** 2
        keep = math.exp(-t / TUNING.velocity_memory_s)
        lead = TUNING.velocity_memory_s * (1 - keep)
        self._x, self._y = self._x + lead * self._vx, self._y + lead * self._vy
        self._vx, self._vy = keep * self._vx, keep * self._vy
        self._pp += 2 * lead * self._pv + lead**2 * self._vv + noise * t**3 / 3
        self._pv = keep * (self._pv + lead * self._vv) + noise * t**2 / 2
        self._vv = keep**2 * self._vv + noise * t
        self._size_variance += _SIZE_DRIFT**2 * t

    def distance(self, box: Box) -> float:
        """The squared Mahalanobis distance, with three degrees of freedom."""
        (x, y), size = box.centre, max(self._width, self._height)
        growth = math.log((box.size + _SMALL_PX) / (size + _SMALL_PX))
        off = (x - self._x) ** 2 + (y - self._y) ** 2
        return off / (self._pp + (_LEAST_GATE[0] * self._unit) ** 2) + growth**2 / (
            _LEAST_GATE[1] ** 2
        )

    def reopen_size(self) -> None:
        """So that the next box counts for half."""
        self._size_variance = _SIZE_SIGMA**2

    def update(self, box: Box, doubt: float = 1.0) -> None:
        """`doubt` multiplies the measurement's sigmas."""
        (x, y), expected = box.centre, self._pp + (doubt * _CENTRE_SIGMA * self._unit) ** 2
        gain, velocity_gain = self._pp / expected, self._pv / expected
        dx, dy = x - self._x, y - self._y
        across, down = self._swept
        more = (dx * across + dy * down) / (across**2 + down**2 + (0.2 * self._unit) ** 2)
        self._coupling = min(max(self._coupling + more / (2 * doubt), 0.0), 1.0)
        self._x, self._y = self._x + gain * dx, self._y + gain * dy
        self._vx, self._vy = self._vx + velocity_gain * dx, self._vy + velocity_gain * dy
        self._vv -= velocity_gain * self._pv
        self._pp, self._pv = (1 - gain) * self._pp, (1 - gain) * self._pv
        # A crop that followed each box's size would follow its mistakes into the clutter.
        gain = self._size_variance / (self._size_variance + (doubt * _SIZE_SIGMA) ** 2)
        self._width *= (max(box.width, 1e-3) / self._width) ** gain
        self._height *= (max(box.height, 1e-3) / self._height) ** gain
        self._size_variance *= 1 - gain
