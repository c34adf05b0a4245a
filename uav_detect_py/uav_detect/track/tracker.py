"""What every tracker offers, and which one the settings name."""

from typing import Protocol

from uav_detect.detect.detector import Detector
from uav_detect.frame import Frame
from uav_detect.records import Observation
from uav_detect.settings import Settings
from uav_detect.track import frame_limit
from uav_detect.track.every_frame import EveryFrameTracker
from uav_detect.track.window import WindowTracker


class Tracker(Protocol):
    restarted: bool
    """Whether the last frame was searched in order to start the tracker."""

    def update(self, frame: Frame, settings: Settings) -> list[Observation]:
        """The frame's drones, as soon as they are known. `finish` must follow."""

    def finish(self, frame: Frame, settings: Settings) -> None:
        """Whatever work on the frame the answer need not wait for."""

    def reset(self) -> None:
        """Forgets every drone. Ids are not used again."""


def open_tracker(model: Detector, settings: Settings) -> Tracker:
    from uav_detect.detect.drone import DroneModel

    if settings.tracker == "window" and isinstance(model, DroneModel):
        return WindowTracker(model)
    if settings.tracker in frame_limit.NAMES:
        return frame_limit.FrameLimitTracker(model, settings)
    return EveryFrameTracker(model, coasts=settings.tracker == "window")
