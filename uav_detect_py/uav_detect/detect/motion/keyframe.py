"""The camera's motion, as a homography from a keyframe."""

from collections.abc import Sequence

import cv2
import numpy as np

from uav_detect.frame import Image
from uav_detect.records import Array

_MOST_CORNERS, _FEWEST_CORNERS, _FEWEST_FOR_PERSPECTIVE = 64, 5, 16
_SAME_LEVELS = 4
"""Where most corners differ from the keyframe by less, the camera is at rest."""
_SAME_PX, _INLIER_PX = 0.2, 1.0
_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


class Keyframe:
    """A grey picture that later ones are aligned to, so that their errors do not add up."""

    def __init__(self, image: Image, moving_things: Sequence[tuple[slice, slice]]) -> None:
        self._image, self._moving_things = image, moving_things
        self._corners: Array | None = None
        self.homography: Array | None = None
        """From this picture to the last one aligned. None while they coincide."""
        self.shift_px = 0.0
        """The median movement of a corner."""
        self.inlier_share = 1.0

    def _find_corners(self) -> Array:
        allowed = np.full_like(self._image, 255)
        for region in self._moving_things:
            allowed[region] = 0
        half = cv2.resize(self._image, None, fx=0.5, fy=0.5)
        found = cv2.goodFeaturesToTrack(
            half,
            _MOST_CORNERS,
            0.005,
            np.sqrt(half.size) / 12,
            mask=cv2.resize(allowed, half.shape[::-1], interpolation=cv2.INTER_NEAREST),
        )
        corners = np.empty((0, 2), np.float32) if found is None else 2 * found.reshape(-1, 2)
        columns, rows = corners.astype(int).T
        self._probes = np.array([(rows + y, columns + x) for y in (-1, 2) for x in (-1, 2)])
        self._probes = self._probes.swapaxes(0, 1)
        self._levels = self._image[*self._probes].astype(np.int16)
        return corners

    def align(self, image: Image) -> None:
        """With too little texture to go by, the camera is taken to have stayed where it was."""
        if self._corners is None:
            self._corners = self._find_corners()
        corners = self._corners
        if len(corners) < _FEWEST_CORNERS:
            return
        same = np.abs(image[*self._probes] - self._levels).max(axis=0) < _SAME_LEVELS
        if 2 * np.count_nonzero(same) > len(corners):
            self.homography, self.shift_px, self.inlier_share = None, 0.0, 1.0
            return
        guess = corners.copy()
        if self.homography is not None:
            guess = cv2.perspectiveTransform(corners[None], self.homography)[0]
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            self._image,
            image,
            corners,
            guess,
            winSize=(8, 8),
            maxLevel=3 if self.shift_px else 4,
            criteria=_UNTIL,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        kept = found.ravel() > 0
        homography, inliers = _fit(corners[kept], moved[kept])
        self.inlier_share = inliers / len(corners)
        if homography is not None:
            shifts = cv2.perspectiveTransform(corners[None], homography)[0] - corners
            self.shift_px = float(np.sort(np.hypot(*shifts.T))[len(corners) // 2])
            self.homography = homography if self.shift_px > _SAME_PX else None


def _fit(before: Array, after: Array) -> tuple[Array | None, int]:
    """A homography and its inliers. Few points determine only a turn, a zoom and a shift."""
    if len(before) >= _FEWEST_FOR_PERSPECTIVE:
        fit, inliers = cv2.findHomography(before, after, cv2.RHO, _INLIER_PX, maxIters=100)
        if fit is not None and inliers.sum() >= _FEWEST_FOR_PERSPECTIVE and _is_plausible(fit):
            return fit, int(inliers.sum())
    if len(before) >= _FEWEST_CORNERS:
        fit, inliers = cv2.estimateAffinePartial2D(before, after, None, cv2.RANSAC, 2 * _INLIER_PX)
        if fit is not None and inliers.sum() >= _FEWEST_CORNERS:
            fit = np.vstack([fit, (0, 0, 1)])
            return (fit, int(inliers.sum())) if _is_plausible(fit) else (None, 0)
    return None, 0


def _is_plausible(homography: Array) -> bool:
    (a, b, _), (c, d, _), (e, f, _) = homography.tolist()
    return bool(0.5 < a * d - b * c < 2 and abs(e) + abs(f) < 1.5e-3)
