"""An OpenCV cascade of Haar or LBP features."""

from pathlib import Path

import cv2
import numpy as np

from uav_detect.detect.external.contrib import require_contrib
from uav_detect.detect.feed import Feed, checked_size
from uav_detect.detect.network import model_name
from uav_detect.errors import InputError
from uav_detect.frame import Frame
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings

_LARGEST_FILE = 1 << 26
_ZOOM_STEP = 1.1
_NEIGHBOURS = 3
"""A box needs more windows than this to agree on it."""


class Cascade:
    provider = "OpenCV (CPU)"

    def __init__(self, path: Path, settings: Settings) -> None:
        if settings.device not in ("auto", "cpu"):
            raise InputError(
                f"device {settings.device} cannot be used: OpenCV runs {path} on the CPU; "
                "set device to cpu or auto"
            )
        # OpenCV 5 moved cascades there.
        require_contrib("CascadeClassifier", f"the cascade {path}")
        cv2.setNumThreads(settings.threads)
        self._cascade = cv2.CascadeClassifier()
        self._feed = Feed(size=checked_size(settings.input_size, "input_size"))
        if (size := path.stat().st_size) > _LARGEST_FILE:
            raise InputError(f"{path} has {size:,} bytes; a cascade's limit is {_LARGEST_FILE:,}")
        content = path.read_bytes()
        self.name = model_name(path, content, repr(self._feed.size).encode())
        # OpenCV crashes on a name that is not UTF-8, and reads the older form only from a file.
        with path.open("rb") as file:
            try:
                loaded = self._cascade.load(f"/dev/fd/{file.fileno()}")
            except cv2.error:
                loaded = False
        if not loaded:
            raise InputError(
                f"{path} is not a Haar or LBP cascade, or is cut short; name the cascade.xml that "
                "opencv_traincascade writes"
            )

    def describe(self) -> str:
        features = "LBP" if self._cascade.getFeatureType() else "Haar"
        width, height = self._cascade.getOriginalWindowSize()
        return f"{self.name} as a cascade ({features}, {width}x{height} window) on {self.provider}"

    def detect(self, frame: Frame, min_score: float, most: int) -> list[Observation]:
        placement = self._feed.place((frame.width, frame.height))
        grey = cv2.cvtColor(frame.whole(), cv2.COLOR_BGR2GRAY)
        if placement.scaled != placement.frame:
            grey = cv2.resize(grey, placement.scaled)
        rectangles, votes = self._cascade.detectMultiScale2(grey, _ZOOM_STEP, _NEIGHBOURS)
        # With no offset, widths and heights scale as corners do.
        boxes = placement.from_pixels(np.reshape(rectangles, (-1, 4))) - (0.5, 0.5, 0, 0)
        # Grouping is the cascade's own verdict, so the score crosses a half just where that does.
        found = [
            Observation(Box(*box), int(count) / (int(count) + _NEIGHBOURS))
            for box, count in zip(boxes.tolist(), votes, strict=True)
        ]
        # OpenCV's order depends on its threads.
        found.sort(key=lambda x: (-x.score, x.box))
        return [x for x in found if x.score >= min_score][:most]
