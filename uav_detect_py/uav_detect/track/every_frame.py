"""Runs the detector on all of every frame, and gives its boxes ids."""

import itertools

from uav_detect.detect.detector import Detector
from uav_detect.frame import Frame
from uav_detect.records import Observation
from uav_detect.settings import Settings
from uav_detect.track.tracks import Tracks


class EveryFrameTracker:
    restarted = False

    def __init__(self, model: Detector, coasts: bool) -> None:
        self._model, self._coasts, self._ids = model, coasts, itertools.count(1)
        self.reset()

    def reset(self) -> None:
        self._tracks = Tracks(True, self._ids)

    def update(self, frame: Frame, settings: Settings) -> list[Observation]:
        found = self._model.detect(frame, settings.min_score, settings.max_targets)
        seen = self._tracks.step(found, frame.stamp_ns, settings)
        return [x for x in seen if x.measured or self._coasts]

    def finish(self, frame: Frame, settings: Settings) -> None:
        """Nothing is left to do."""
