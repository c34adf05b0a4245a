"""A recording run through the pipeline, frame by frame, as the nodes would run it."""

import itertools
import logging
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from uav_detect.detect.detector import Detector, open_detector
from uav_detect.errors import InputError
from uav_detect.frame import Image, ImageFrame, size_of
from uav_detect.geometry.camera import Calibration, Camera
from uav_detect.geometry.filter import smooth
from uav_detect.geometry.locator import Moment
from uav_detect.io import frozen, messages
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.calibration_files import read_calibration
from uav_detect.io.sources import Shot, Source
from uav_detect.mocap.rig import Rig
from uav_detect.pipeline import FOREIGN, Finder, Ranger
from uav_detect.records import Observation, Target
from uav_detect.settings import Settings
from uav_detect.timeline import marking_strays

_log = logging.getLogger("uav_detect")
_STALE = "the stamp is no later than the last one's"
_MOST_OUTSIDE = 0.05
"""The share of boxes that may lie wholly outside the picture, as a tracker's predictions do."""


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


def _warn_of_skipped(numbers: Sequence[int], why: str) -> None:
    """Runs of frames are named by their ends: frames 3, 20 to 24."""
    runs = [
        [x for _, x in run]
        for _, run in itertools.groupby(enumerate(numbers), lambda x: x[1] - x[0])
    ]
    named = ", ".join(f"{x[0]}" + f" to {x[-1]}" * (len(x) > 1) for x in runs[:5])
    if len(numbers) == 1:
        _log.warning("skipped frame %s: %s", named, why)
    elif numbers:
        more = " and more" * (len(runs) > 5)
        _log.warning("skipped %d frames (%s%s): %s", len(numbers), named, more, why)


def trimmed(shots: Iterable[Shot], start_s: float, end_s: float | None) -> Iterator[Shot]:
    """Times count from the first frame. Frames keep their numbers. Stray stamps are left out."""
    first_ns, kept, strays = None, False, []
    for shot, stray in marking_strays(shots, lambda x: x.stamp_ns):
        if stray and shot.stamped:
            strays.append(shot.number)
            continue
        if first_ns is None:
            first_ns = shot.stamp_ns if shot.pixels else 0
        elapsed_s = (shot.stamp_ns - first_ns) / 1e9
        if end_s is not None and elapsed_s > end_s:
            break
        if elapsed_s >= start_s or not start_s:
            kept = True
            yield shot
    if not kept:
        raise InputError("the recording has no frames between --start and --end")
    _warn_of_skipped(strays, "the stamp is out of line with those of the frames round it")


def decoded(shots: Iterable[Shot]) -> Iterator[tuple[Shot, Image]]:
    """Skips frames that cannot be decoded, with a warning, unless that is all of them."""
    skipped, why, any_good = [], "", False
    for shot in shots:
        assert shot.pixels
        try:
            image = shot.pixels()
        except InputError as error:
            skipped.append(shot.number)
            why = why or str(error)
        else:
            any_good = True
            yield shot, image
    if skipped and not any_good:
        raise InputError(f"no frame can be read; frame {skipped[0]}: {why}")
    _warn_of_skipped(skipped, why)


def unfrozen(frames: Iterable[tuple[Shot, Image]]) -> Iterator[tuple[Shot, Image]]:
    """Skips the copies of a picture that froze while the scene went on, with a warning."""
    skipped: list[int] = []
    frames, before = iter(frames), None
    upcoming = deque(itertools.islice(frames, 1))

    def peek(index: int) -> Image | None:
        upcoming.extend(itertools.islice(frames, max(index + 1 - len(upcoming), 0)))
        return upcoming[index][1] if index < len(upcoming) else None

    while upcoming:
        (shot, held), copies = upcoming.popleft(), []
        yield shot, held
        while (after := peek(0)) is not None and frozen.same(held, after):
            copies.append(replace(upcoming.popleft()[0], pixels=held.view))
        if copies and frozen.froze(before, held, after, peek(1)):
            skipped += [x.number for x in copies]
        else:
            yield from ((x, held) for x in copies)
        before = held
    _warn_of_skipped(skipped, "the picture froze, and was repeated while the scene went on")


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
    stale = []
    for index, (shot, image) in enumerate(unfrozen(decoded(_decoding_ahead(shots)))):
        if not index:
            _log.info("%s", finder.model.describe())
        frame, began = ImageFrame.of(image, shot.stamp_ns), clock()
        if (seen := finder.update(frame)) is None:
            stale.append(shot.number)
        else:
            spent = (clock() - began, finder.restarted)
            yield Result(shot, size_of(image), seen, finder.name, image, spent=spent)
    _warn_of_skipped(stale, _STALE)


def given(shots: Iterable[Shot], boxes: Mapping[int, list[Observation]]) -> Iterator[Result]:
    """Someone else's boxes in place of the first half. At most one frame is decoded."""
    size, fit = None, _BoxFit()
    for shot in shots:
        if (size := shot.size or size) is None and shot.pixels:
            with suppress(InputError):
                size = size_of(shot.pixels())
        result = Result(shot, size, boxes.get(shot.number, []))
        if size:
            fit.add(result, size)
        yield result
    fit.finish("the picture's")


class _BoxFit:
    """Whether someone else's boxes are in the picture's own pixels."""

    def __init__(self) -> None:
        self._count = self._astray = self._outside = 0
        self._first = ""

    def add(self, result: Result, size: tuple[int, int]) -> None:
        for box in (x.box for x in result.observations):
            self._count += 1
            inside = box.clipped(*size).area
            if inside < 0.25 * box.area:
                self._astray, self._outside = self._astray + 1, self._outside + (not inside)
                self._first = self._first or (
                    f"{size[0]}x{size[1]}, the first at ({box.left:.0f}, {box.top:.0f}) in frame "
                    f"{result.shot.number}"
                )

    def finish(self, whose: str) -> None:
        text = (
            f"{self._astray} of {self._count} boxes lie mostly or wholly outside {whose} "
            f"{self._first}; boxes must be in the pixels of the calibrated picture, not in a "
            "network's or another resolution's"
        )
        if self._outside > _MOST_OUTSIDE * self._count:
            raise InputError(text)
        if self._astray:
            _log.warning("%s", text)


class Lenses:
    """The camera of each size of image in a recording."""

    def __init__(self, source: Source, settings: Settings) -> None:
        self._source, self._from_file = source, bool(settings.camera)
        self._rectified = messages.is_rectified(settings, source.topic)
        self.calibration: Calibration | None = None
        if settings.camera:
            self.calibration = read_calibration(Path(settings.camera), source.topic)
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


def located(
    results: Iterable[Result], lenses: Lenses, settings: Settings, rig: Rig | None
) -> Iterator[Result]:
    """The second half of the pipeline. Of the rig, only the camera's pose is used."""
    lenses.required()
    ranger = Ranger(load_airframe(settings), settings)
    if settings.world_frame and rig is None:
        raise InputError("world_frame needs the camera's poses, which only a bag holds")
    posed = warned = False
    stale, fit = [], _BoxFit()
    for result in results:
        shot, pose = result.shot, None
        try:
            camera = lenses.camera(result.size)
        except InputError as error:
            where = f"frame {shot.number} ({shot.file}): " if shot.file and shot.number > 1 else ""
            raise InputError(f"{where}{error}") from error
        if result.size is None:
            fit.add(result, (camera.width, camera.height))
        if not warned and (warned := bool(unused := ranger.unused_correction(result.detector))):
            _log.warning("%s", unused)
        if settings.world_frame and rig:
            pose = rig.frame_from_camera(settings.world_frame, shot.camera_frame, shot.stamp_ns)
            posed |= pose is not None
        targets = ranger.update(result.observations, shot.stamp_ns, camera, result.detector, pose)
        if targets is None:
            stale.append(shot.number)
        else:
            yield replace(result, camera=camera, targets=targets, moments=ranger.moments)
    _warn_of_skipped(stale, _STALE)
    fit.finish("the calibration's")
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
