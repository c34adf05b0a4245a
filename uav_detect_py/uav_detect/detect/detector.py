"""What every detector offers, and which one a `model` setting names."""

from typing import Protocol

from uav_detect.frame import Frame
from uav_detect.records import Observation
from uav_detect.settings import Settings


class Detector(Protocol):
    name: str
    """Differs between any two models whose boxes may differ."""
    provider: str

    def describe(self) -> str:
        """One line: which model this is, how it was understood, and what runs it."""

    def detect(self, frame: Frame, min_score: float, most: int) -> list[Observation]:
        """Every drone in one frame, on its own evidence, the surest first."""


def open_detector(settings: Settings) -> Detector:
    from uav_detect.detect.drone import DroneModel

    return DroneModel(settings)
