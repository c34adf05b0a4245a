"""A recording run through the pipeline, frame by frame, as the nodes would run it."""

import itertools
import logging
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from uav_detect.detect.detector import Detector, open_detector
from uav_detect.errors import InputError
from uav_detect.frame import Image, ImageFrame, size_of
from uav_detect.geometry.camera import Calibration, Camera
from uav_detect.geometry.filter import smooth
from uav_detect.geometry.locator import Moment
from uav_detect.io import messages
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.calibration_files import read_calibration
from uav_detect.io.sources import Shot, Source
from uav_detect.mocap.rig import Rig
from uav_detect.pipeline import FOREIGN, Finder, Ranger
from uav_detect.records import Observation, Target
from uav_detect.settings import Settings

_log = logging.getLogger("uav_detect")


@dataclass(frozen=True)
class Result:
    """What is known of one frame so far."""

    shot: Shot
    size: tuple[int, int] | None
    observations: list[Observation]
    detector: str = FOREIGN
    image: Image | None = None
    camera: Camera | None = None
    targets: list[Target] = field(default_factory=list)
    moments: dict[int, Moment] = field(default_factory=dict)
    spent: tuple[float, ...] = ()
    """The first half's seconds, and whether it searched the frame to start its tracker."""

    def without_pixels(self) -> "Result":
        return replace(self, image=None, shot=replace(self.shot, pixels=None))

    @property
    def main(self) -> Target | None:
        return next((target for target in self.targets if target.main), None)


def trimmed(shots: Iterable[Shot], start_s: float, end_s: float | None) -> Iterator[Shot]:
    """Times count from the first frame. Frames keep their numbers."""
    first_ns, kept = None, False
    for shot in shots:
        if first_ns is None:
            first_ns = shot.stamp_ns if shot.pixels else 0
        elapsed_s = (shot.stamp_ns - first_ns) / 1e9
        if end_s is not None and elapsed_s > end_s:
            break
        if elapsed_s >= start_s:
            kept = True
            yield shot
    if not kept:
        raise InputError("the recording has no frames between --start and --end")


def decoded(shots: Iterable[Shot]) -> Iterator[tuple[Shot, Image]]:
    """Skips a frame that cannot be decoded, with a warning, unless that is all of them."""
    unreported: list[str] = []
    any_good = False
    for shot in shots:
        assert shot.pixels
        try:
            image = shot.pixels()
            any_good = True
        except InputError as error:
            image = None
            unreported.append(f"frame {shot.number}: {error}")
        while any_good and unreported:
            _log.warning("skipped %s", unreported.pop(0))
        if image is not None:
            yield shot, image
    if unreported:
        raise InputError(f"no frame can be read; {unreported[0]}")


def _decoding_ahead(shots: Iterable[Shot]) -> Iterator[Shot]:
    """Each frame is decoded on another thread while the one before it is worked on."""
    with ThreadPoolExecutor(1) as pool:
        started = (replace(x, pixels=x.pixels and pool.submit(x.pixels).result) for x in shots)
        waiting = deque(itertools.islice(started, 1))
        for shot in started:
            waiting.append(shot)
            yield waiting.popleft()
        yield from waiting


def found_in(
    shots: Iterable[Shot], settings: Settings, model: Detector | None = None
) -> Iterator[Result]:
    """The first half of the pipeline."""
    finder = Finder(model or open_detector(settings), settings)
    # Where one thread does all the work, its own clock leaves out whatever else is running.
    alone = settings.threads == 1 and not finder.model.provider.startswith(("CUDA", "Tensorrt"))
    clock = time.thread_time if alone else time.perf_counter
    for index, (shot, image) in enumerate(decoded(_decoding_ahead(shots))):
        if not index:
            _log.info("%s", finder.model.describe())
        frame, began = ImageFrame.of(image, shot.stamp_ns), clock()
        if (seen := finder.update(frame)) is None:
            _log.warning("skipped frame %d: its stamp is no later than the last one's", shot.number)
        else:
            spent = (clock() - began, finder.restarted)
            yield Result(shot, size_of(image), seen, finder.name, image, spent=spent)


def given(shots: Iterable[Shot], boxes: dict[int, list[Observation]]) -> Iterator[Result]:
    """Someone else's boxes in place of the first half. At most one frame is decoded."""
    shots = iter(shots)
    first = next(shots)
    size = size_of(first.pixels()) if first.pixels and not first.size else first.size
    for shot in itertools.chain([first], shots):
        yield Result(shot, shot.size or size, boxes.get(shot.number, []))


class Lenses:
    """The camera of each size of image in a recording."""

    def __init__(self, source: Source, settings: Settings) -> None:
        self._source, self._from_file = source, bool(settings.camera)
        self._rectified = messages.is_rectified(settings, source.topic)
        self.calibration: Calibration | None = None
        if settings.camera:
            self.calibration = read_calibration(Path(settings.camera))
        elif source.bag:
            self.calibration = source.bag.calibration(source.topic)
        self._cameras: dict[tuple[int, int] | None, Camera] = {}

    def required(self) -> Calibration:
        if self.calibration is None:
            missing = (
                f"the bag has no camera_info for {self._source.topic}"
                if self._source.bag
                else "3D needs a calibration"
            )
            raise InputError(f"{missing}; pass one with --camera FILE")
        return self.calibration

    def camera(self, size: tuple[int, int] | None) -> Camera:
        if size not in self._cameras:
            calibration, bag = self.required(), self._source.bag
            if bag and not self._from_file:
                calibration = bag.calibration(self._source.topic, size) or calibration
            self._cameras[size] = calibration.camera(self._rectified, size)
        return self._cameras[size]


def _check_inside(result: Result, camera: Camera) -> None:
    for observation in result.observations:
        box = observation.box
        if box.left > camera.width + box.size or box.top > camera.height + box.size:
            raise InputError(
                f"frame {result.shot.number} has a box at ({box.left:.0f}, {box.top:.0f}), "
                "outside the "
                f"calibration's {camera.width}x{camera.height}; pass the calibration for this "
                "resolution"
            )


def located(
    results: Iterable[Result], lenses: Lenses, settings: Settings, rig: Rig | None
) -> Iterator[Result]:
    """The second half of the pipeline. Of the rig, only the camera's pose is used."""
    lenses.required()
    ranger = Ranger(load_airframe(settings), settings)
    if settings.world_frame and rig is None:
        raise InputError("world_frame needs the camera's poses, which only a bag holds")
    posed = warned = False
    for result in results:
        shot, camera, pose = result.shot, lenses.camera(result.size), None
        if result.size is None:
            _check_inside(result, camera)
        if not warned and (warned := bool(unused := ranger.unused_correction(result.detector))):
            _log.warning("%s", unused)
        if settings.world_frame and rig:
            pose = rig.frame_from_camera(settings.world_frame, shot.camera_frame, shot.stamp_ns)
            posed |= pose is not None
        targets = ranger.update(result.observations, shot.stamp_ns, camera, result.detector, pose)
        if targets is not None:
            yield replace(result, camera=camera, targets=targets, moments=ranger.moments)
    if settings.world_frame and not posed:
        raise InputError(
            f"nothing in the bag links the camera to world_frame {settings.world_frame!r}"
        )


def smoothed(results: Iterable[Result]) -> Iterator[Result]:
    """With each position drawn from later frames too. The pixels are not kept."""
    kept = [x.without_pixels() for x in results]
    histories = defaultdict(list)
    for result in kept:
        for key, moment in result.moments.items():
            histories[key].append(moment.step)
    states = {key: iter(smooth(steps)) for key, steps in histories.items()}
    for result in kept:
        targets = [
            result.moments[x.observation.id].target(x.main, next(states[x.observation.id]))
            for x in result.targets
        ]
        yield replace(result, targets=targets)
