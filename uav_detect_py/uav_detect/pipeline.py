"""The whole algorithm: find, associate, locate, filter. Nodes and commands are shells over it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from uav_detect.detect.detector import Detector
from uav_detect.detect.scoring import SURE
from uav_detect.frame import Frame
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.camera import Camera
from uav_detect.geometry.correction import Correction
from uav_detect.geometry.locator import Locator, Moment, Sight
from uav_detect.records import Array, Observation, Target
from uav_detect.settings import Settings
from uav_detect.timeline import Step, Timeline
from uav_detect.track import frame_limit
from uav_detect.track.main_target import MainTarget
from uav_detect.track.tracker import open_tracker
from uav_detect.track.tracks import Tracks

FOREIGN = "boxes"
"""The name of any detector that is not run here."""
_NAME = re.compile(r".*@(?=[0-9a-f]{12})")


def correction_key(detector: str, settings: Settings) -> str:
    """What a fitted correction is tied to."""
    return (
        f"{FOREIGN}:{settings.box_source}"
        if detector == FOREIGN and settings.box_source
        else detector
    )


class Finder:
    """Frames to observations."""

    def __init__(self, model: Detector, settings: Settings) -> None:
        self.model, self.settings = model, settings
        self._timeline, self._size = Timeline(), (0, 0)
        self._tracker = open_tracker(model, settings)
        self.name = model.name + f"+{settings.tracker}" * (settings.tracker in frame_limit.NAMES)
        """Whose boxes these are."""

    @property
    def restarted(self) -> bool:
        return self._tracker.restarted

    def update(
        self, frame: Frame, deliver: Callable[[list[Observation]], None] = lambda _: None
    ) -> list[Observation] | None:
        """None for a frame that is no newer than the last. `deliver` gets the answer sooner."""
        settings, step = self.settings, self._timeline.step(frame.stamp_ns)
        if step is Step.STALE:
            return None
        if step is Step.RESTART or self._size != (frame.width, frame.height):
            self._size = (frame.width, frame.height)
            self._tracker.reset()

        # Find each drone, and associate it with its past.
        seen = self._tracker.update(frame, settings)
        seen = [replace(x, box=x.box.clipped(frame.width, frame.height)) for x in seen]
        deliver(seen)
        self._tracker.finish(frame, settings)
        return seen


class Ranger:
    """Observations to targets."""

    def __init__(self, airframe: Airframe, settings: Settings) -> None:
        self.airframe, self.settings = airframe, settings
        self._main = MainTarget()
        self.moments: dict[int, Moment] = {}
        """Of the last frame's targets, by id."""
        self._timeline, self._tracks = Timeline(), Tracks(trusted=True)
        self._locators: dict[int, Locator] = {}

    @property
    def main_id(self) -> int:
        return self._main.id

    def select(self, key: int) -> None:
        self._main.select(key)

    def correction(self, detector: str) -> Correction | None:
        # A model is known by the hash after its name, so its file may be renamed.
        keys = (self.settings.correction_model, correction_key(detector, self.settings))
        fitted = self.settings.correction and len({_NAME.sub("", x) for x in keys}) == 1
        return Correction.of(self.settings.correction) if fitted else None

    def unused_correction(self, detector: str) -> str:
        """A warning, where there is a correction that this detector must not have."""
        if not self.settings.correction or self.correction(detector):
            return ""
        return (
            f"the correction was fitted to {self.settings.correction_model}, so it is not applied "
            f"to {correction_key(detector, self.settings)}; run `uav-detect calibrate` again"
        )

    def update(
        self,
        seen: Sequence[Observation],
        stamp_ns: int,
        camera: Camera,
        detector: str,
        world_from_camera: Array | None = None,
    ) -> list[Target] | None:
        """None for a frame that is no newer than the last."""
        settings, step = self.settings, self._timeline.step(stamp_ns)
        if step is Step.STALE:
            return None
        if step is Step.RESTART:
            self._tracks, self._locators = Tracks(trusted=True), {}
            self._main = MainTarget()

        # Associate, where the detector was someone else's and has not.
        if detector == FOREIGN:
            seen = self._tracks.step(seen, stamp_ns, settings)

        # Locate and filter each drone. One that has gone unmeasured for too long is lost.
        sight = Sight(
            stamp_ns, camera, self.airframe, settings, self.correction(detector), world_from_camera
        )
        oldest_ns = stamp_ns - round(settings.max_coast * 1e9)
        self.moments = {}
        for observation in seen:
            locator = self._locators[observation.id] = (
                self._locators.get(observation.id) or Locator()
            )
            moment = locator.update(observation, sight)
            if moment and locator.measured_ns >= oldest_ns:
                self.moments[observation.id] = moment
        self._locators = {key: x for key, x in self._locators.items() if x.measured_ns >= oldest_ns}

        # Choose the main target. Other people's scores mean only what `min_score` makes of them.
        located = [x.observation for x in self.moments.values()]
        doubtful = settings.min_score if detector == FOREIGN else SURE
        self._main.update(located, self._locators, stamp_ns, doubtful)
        return [moment.target(key == self.main_id) for key, moment in self.moments.items()]
