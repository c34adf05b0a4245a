"""Track-by-detection (Gökçe): the detector restarts a tracker once in every `frame_limit`."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2

from uav_detect.detect.detector import Detector
from uav_detect.detect.external.contrib import require_contrib
from uav_detect.frame import Frame, Image, size_of
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings
from uav_detect.track.goturn import Goturn

OPENCV: dict[str, Callable[[], Any]] = {
    "boosting": lambda: cv2.legacy.TrackerBoosting.create(),  # type: ignore[attr-defined]
    "mosse": lambda: cv2.legacy.TrackerMOSSE.create(),  # type: ignore[attr-defined]
    "medianflow": lambda: cv2.legacy.TrackerMedianFlow.create(),  # type: ignore[attr-defined]
    "mil": lambda: cv2.TrackerMIL.create(),
    "tld": lambda: cv2.legacy.TrackerTLD.create(),  # type: ignore[attr-defined]
    "kcf": lambda: cv2.TrackerKCF.create(),
    "csrt": lambda: cv2.TrackerCSRT.create(),
}
NAMES = (*OPENCV, "goturn")
_SMALLEST = 10
"""On a smaller patch some of OpenCV's trackers never return, so a small box gets a margin."""
_LARGEST_SHARE = 0.9
"""Of the frame. Others need some background, and crash without it."""


def _patch(box: Box, image: Image) -> Box | None:
    """Whole pixels round the box, inside the image. None where no tracker could hold it."""
    columns, rows = size_of(image)
    width, height = (max(round(side), _SMALLEST) for side in box[2:])
    if width > _LARGEST_SHARE * columns or height > _LARGEST_SHARE * rows:
        return None
    x, y = box.centre
    left = min(max(round(x + 0.5 - width / 2), 1), columns - width - 1)
    top = min(max(round(y + 0.5 - height / 2), 1), rows - height - 1)
    return Box(left, top, width, height)


class FrameLimitTracker:
    """Follows one drone, whose id is 1. A frame on which the tracker fails has no box."""

    def __init__(self, model: Detector, settings: Settings) -> None:
        self._model = model
        if settings.tracker in OPENCV:
            require_contrib("legacy.TrackerMOSSE_create", f"tracker {settings.tracker}")
            self._create = OPENCV[settings.tracker]
        else:
            # It starts afresh at each `init`, so one serves for a whole run.
            goturn = Goturn(settings)
            self._create = lambda: goturn
        self.reset()

    def reset(self) -> None:
        self._tracker: Any = None
        self._since: float = math.inf
        self.restarted = False

    def update(self, frame: Frame, settings: Settings) -> list[Observation]:
        self._since += 1
        self.restarted = self._since >= settings.frame_limit
        if self.restarted:
            found = self._model.detect(frame, settings.min_score, max(settings.max_targets, 2))
            # Until the first success there is nothing to follow, so every frame is searched.
            if len(found) == 1 or math.isfinite(self._since):
                self._since = 0
            if len(found) == 1:
                return [self._start(frame, found[0])]
        return self._follow(frame) if self._tracker else []

    def finish(self, frame: Frame, settings: Settings) -> None:
        """Nothing is left to do."""

    def _start(self, frame: Frame, found: Observation) -> Observation:
        image, box = frame.whole(), found.box.clipped(frame.width, frame.height)
        # A tracker knows nothing of attitude, and the geometry wants one kind of box throughout.
        self._first, self._tracker = Observation(box, found.score, id=1), None
        if patch := _patch(box, image):
            tracker = self._create()
            try:
                if tracker.init(image, tuple(patch)) is not False:
                    self._tracker, self._patch = tracker, patch
            except cv2.error:
                pass
        return self._first

    def _follow(self, frame: Frame) -> list[Observation]:
        try:
            held, rectangle = self._tracker.update(frame.whole())
        except cv2.error:
            return []
        now, then, first = Box(*map(float, rectangle)), self._patch, self._first.box
        wider, taller = now.width / then.width, now.height / then.height
        box = Box(
            now.left + (first.left - then.left) * wider,
            now.top + (first.top - then.top) * taller,
            first.width * wider,
            first.height * taller,
        )
        sound = held and math.isfinite(sum(box)) and frame.shows(box)
        return [replace(self._first, box=box)] if sound else []
