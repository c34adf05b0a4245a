"""A running background, small and grey, that is carried along with the camera."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from uav_detect.detect.motion.change import LEAST_CHANGE, Change, difference, region_of
from uav_detect.detect.motion.keyframe import Keyframe
from uav_detect.frame import Frame, Image, Window
from uav_detect.records import Array, Box

_MOST_PIXELS = 150_000
_TICK_S = 0.09
"""The background learns this often, so the recent frame is one or two ticks old."""
_MEMORY_S, _SHORTEST_MEMORY_S, _STALE_SHARE = 2.5, 0.15, 0.03
"""The memory is halved where this share of the frame differs from it."""
_UNDER_A_DRONE = 0.1
"""How much as fast the background learns there, so that a hovering drone does not fade into it."""
_FLICKER_MEMORY_S = 5.0
_LONGEST_GAP_S = 1.5
_KEYFRAME_S, _KEYFRAME_SHIFT, _KEYFRAME_INLIERS = 3.0, 0.06, 0.6


def _warped(image: Array, homography: Array, beyond: Array) -> Array:
    """`beyond` fills what the image does not cover, and is overwritten."""
    size = image.shape[1::-1]
    return cv2.warpPerspective(image, homography, size, beyond, borderMode=cv2.BORDER_TRANSPARENT)


def _warped_planes(planes: Sequence[Image], homography: Array, beyond: list[Image]) -> list[Image]:
    """Of three planes. OpenCV warps four at once in half the time."""
    stacked, filling = (cv2.merge([*x, x[0]]) for x in (planes, beyond))
    return list(cv2.split(_warped(stacked, homography, filling))[:3])


class Background:
    """For frames of one size. All that it stores is in the keyframe's coordinates."""

    def __init__(self, width: int, height: int) -> None:
        self._step = step = 1 << max(math.ceil(math.log(width * height / _MOST_PIXELS, 4)), 0)
        across, down = max(width // step, 4), max(height // step, 4)
        self.window = Window(0, 0, across * step, down * step, across, down)
        shift = (step - 1) / 2
        self._to_source = np.array([(step, 0, shift), (0, step, shift), (0, 0, 1)])
        self._from_source = np.linalg.inv(self._to_source)
        self._tick_ns: int | None = None

    def update(self, frame: Frame, drones: Sequence[Box] = ()) -> Change | None:
        """None for a frame with no past. `drones` are where they were last seen."""
        now = cv2.cvtColor(frame.crop([self.window])[0], cv2.COLOR_BGR2GRAY)
        self.present = now, self._step
        """The last frame, small and grey, and how many of its pixels make one."""
        regions = [region_of(box, self._step, 0.2 * box.size) for box in drones]
        elapsed = math.inf if self._tick_ns is None else (frame.stamp_ns - self._tick_ns) * 1e-9
        if elapsed > _LONGEST_GAP_S:
            self._mean, self._flicker = now.astype(np.float32), np.zeros(now.shape, np.float32)
            self._recent = self._pending = now
            self._keyframe = Keyframe(now, regions)
            self._tick_ns = self._keyframe_ns = frame.stamp_ns
            self._store()
            return None

        before = self._keyframe.homography
        self._keyframe.align(now)
        homography = self._keyframe.homography
        if elapsed >= _TICK_S:
            self._recent = self._pending
            self._store()
        planes, softened = self._planes, now
        if homography is not None:
            # As soft as the past is after resampling, or every fine line would seem to change.
            softened = cv2.GaussianBlur(now, (3, 3), 0)
            planes = _warped_planes(planes, homography, [now, now, now])
        least, recent, background = planes[0], *(_exposed_like(x, now) for x in planes[1:])
        gap = difference(softened, background, homography is not None)
        changed = cv2.compare(gap, least, cv2.CMP_GT)
        change = Change(
            cv2.merge([softened, recent, background]),
            self._step,
            changed,
            cv2.countNonZero(changed) / changed.size,
            self._between(before, homography),
        )
        if elapsed >= _TICK_S:
            self._learn(now, gap, change.share, elapsed, regions, frame.stamp_ns)
        return change

    def _between(self, before: Array | None, after: Array | None) -> Array | None:
        if before is None and after is None:
            return None
        step = np.eye(3) if after is None else after
        if before is not None:
            step = step @ cv2.invert(before)[1]
        return np.asarray(self._to_source @ step @ self._from_source)

    def _store(self) -> None:
        least = cv2.convertScaleAbs(self._flicker, alpha=2, beta=LEAST_CHANGE)
        self._planes: Sequence[Image] = [least, self._recent, cv2.convertScaleAbs(self._mean)]

    def _learn(
        self,
        now: Image,
        gap: Image,
        share: float,
        elapsed: float,
        regions: Sequence[tuple[slice, slice]],
        stamp_ns: int,
    ) -> None:
        keyframe, homography = self._keyframe, self._keyframe.homography
        if (
            stamp_ns - self._keyframe_ns > _KEYFRAME_S * 1e9
            or keyframe.shift_px > _KEYFRAME_SHIFT * max(now.shape)
            or keyframe.inlier_share < _KEYFRAME_INLIERS
        ):
            if homography is not None:
                self._mean = _warped(self._mean, homography, now.astype(np.float32))
                self._flicker = _warped(self._flicker, homography, np.zeros_like(self._flicker))
                self._recent = _warped(self._recent, homography, now.copy())
            self._keyframe, self._keyframe_ns, homography = Keyframe(now, regions), stamp_ns, None
            self._store()
        free = np.full_like(now, 255)
        for region in regions:
            free[region] = 0
        if homography is not None:
            beyond = [self._planes[2], np.zeros_like(now), np.zeros_like(now)]
            now, gap, free = _warped_planes([now, gap, free], cv2.invert(homography)[1], beyond)

        memory = max(_MEMORY_S / (1 + (share / _STALE_SHARE) ** 2), _SHORTEST_MEMORY_S)
        rate = -math.expm1(-elapsed / memory)
        cv2.accumulateWeighted(now, self._mean, rate * _UNDER_A_DRONE)
        cv2.accumulateWeighted(now, self._mean, rate * (1 - _UNDER_A_DRONE), free)
        # Screens, fans and leaves change all the time. What passes by once adds little.
        gap = cv2.min(gap, cv2.add(self._planes[0], self._planes[0]))
        cv2.accumulateWeighted(gap, self._flicker, -math.expm1(-elapsed / _FLICKER_MEMORY_S), free)
        self._pending, self._tick_ns = now, stamp_ns


def _exposed_like(past: Image, now: Image) -> Image:
    """Undoes a change of exposure, by the median ratio of a sample of pixels."""
    ratios = ((now[4::16, 4::16] + 4.0) / (past[4::16, 4::16] + 4.0)).ravel()
    gain = np.partition(ratios, len(ratios) // 2)[len(ratios) // 2] if len(ratios) else 1
    return past if abs(gain - 1) < 0.015 else cv2.convertScaleAbs(past, alpha=gain)
