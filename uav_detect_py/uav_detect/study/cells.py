"""The work of a study, in pieces that any process on any machine can do."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from uav_detect import offline
from uav_detect.detect.detector import open_detector
from uav_detect.errors import InputError
from uav_detect.evaluate.scoring import Reference, Score, score, wants_positions
from uav_detect.evaluate.truth import load_truth
from uav_detect.frame import Image, ImageFrame, size_of
from uav_detect.geometry.camera import Camera
from uav_detect.io import messages
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.sources import Shot, Source, open_source
from uav_detect.io.truth_files import Clock
from uav_detect.learn.frame_labels import read_labels
from uav_detect.records import Array
from uav_detect.settings import Settings
from uav_detect.study.detections import LEAST_SCORE, Detections
from uav_detect.study.study_file import Entry

_FEWEST_TIMED = 100


@dataclass(frozen=True)
class Take:
    name: str
    group: str
    path: Path
    entry: Entry
    truth: Path | None
    labels: Path | None


class Method(NamedTuple):
    """A row of the results. What does not apply is 0 or empty."""

    detector: str
    tracker: str
    frame_limit: int
    estimator: str
    video: str


@dataclass(frozen=True)
class Cell:
    """One tracking of one recording. Its methods differ only in the estimator."""

    take: Take
    methods: tuple[Method, ...]
    settings: Settings
    live: bool
    """Whether the tracker works with the model itself, and so has no use for stored detections."""


@lru_cache(4)
def _rectifying_map(raw: Camera, rectified: Camera) -> Array:
    columns, rows = np.arange(rectified.width), range(rectified.height)
    lines = (raw.project(rectified.rays(np.stack([columns, 0 * columns + y], 1))) for y in rows)
    return np.array(list(lines), np.float32)


def _rectified(shot: Shot, raw: offline.Lenses, rectified: offline.Lenses) -> Image:
    assert shot.pixels
    size = size_of(image := shot.pixels())
    places = _rectifying_map(raw.camera(size), rectified.camera(size))
    return np.asarray(cv2.remap(image, places, None, cv2.INTER_LINEAR))  # type: ignore[call-overload]


@contextmanager
def opened(take: Take, settings: Settings, video: str) -> Iterator[tuple[Source, offline.Lenses]]:
    """Trimmed, and rectified here if that is wanted of raw video."""
    entry = take.entry
    with open_source(str(take.path), entry.topic, entry.fps) as source:
        shots = offline.trimmed(source.shots, entry.start, entry.end)
        lenses = offline.Lenses(source, settings)
        if video == "rectified" and not messages.is_rectified(settings, source.topic):
            raw, lenses = lenses, offline.Lenses(source, settings.updated({"image_kind": video}))
            shots = (replace(x, pixels=partial(_rectified, x, raw, lenses)) for x in shots)
        yield replace(source, shots=shots), lenses


def _reference(take: Take, source: Source, settings: Settings) -> Reference:
    labels = read_labels(take.labels, take.path, settings.classes) if take.labels else None
    if not wants_positions(source, take.truth, labels, settings):
        return Reference(labels=labels, match=take.entry.match)
    if not take.truth and not source.bag:
        raise InputError("it has nothing to be scored against; give it `labels` or `truth`")
    truth = load_truth(source, take.truth, settings)
    if truth.clock is Clock.NONE:
        raise InputError(
            f"{take.truth} has no clock; run `uav-detect evaluate` with it, and give the "
            "truth_by_frame.csv that it writes"
        )
    return Reference(truth, load_airframe(settings), labels, take.entry.match)


def inspect(take: Take, settings: Settings, videos: Sequence[str] | None) -> tuple[list[str], bool]:
    """The kinds of video that it can give, and whether its positions can be scored."""
    with opened(take, settings, "") as (source, lenses):
        reference = _reference(take, source, settings)
        shot, image = next(offline.decoded(source.shots))
        rectified = messages.is_rectified(settings, source.topic)
        if reference.truth:
            lenses.camera(size_of(image))
            reference.truth.at(shot)
        if rectified:
            return ["rectified"] * ("rectified" in (videos or ["rectified"])), bool(reference.truth)
        if "rectified" in (videos or ()):
            if take.labels:
                raise InputError("its labels are of raw images, so it cannot be rectified")
            lenses.required().camera(True, size_of(image))
        return list(dict.fromkeys(videos or ["raw"])), bool(reference.truth)


def detect(cell: Cell) -> Detections:
    """The detector on every frame, once for all the trackers."""
    settings, model = cell.settings, open_detector(cell.settings)
    least, most = min(LEAST_SCORE, settings.min_score), max(settings.max_targets, 2)
    with opened(cell.take, settings, cell.methods[0].video) as (source, _):
        found = [
            (shot.stamp_ns, model.detect(ImageFrame.of(image), least, most))
            for shot, image in offline.decoded(source.shots)
        ]
    return Detections.of(model.name, found)


def run(cell: Cell, detections: Detections | None) -> list[Score]:
    """A score for each of the cell's methods."""
    settings, scores = cell.settings, []
    cv2.setNumThreads(settings.threads)
    with opened(cell.take, settings, cell.methods[0].video) as (source, lenses):
        reference = _reference(cell.take, source, settings)
        found = offline.found_in(source.shots, settings, detections)
        tracked = [replace(x.without_pixels(), spent=()) for x in found]
        ranked = detections.by_stamp if detections and settings.tracker == "none" else None
        for method in cell.methods:
            results = iter(tracked)
            if reference.truth:
                chosen = settings.updated({"estimator": method.estimator})
                results = offline.located(results, lenses, chosen, reference.truth.rig)
            scores.append(score(results, reference, ranked))
    return scores


def timed(cell: Cell) -> Array:
    """The first frames again, with the real detector: whole rounds of the frame limit."""
    limit = cell.methods[0].frame_limit or _FEWEST_TIMED
    with opened(cell.take, cell.settings, cell.methods[0].video) as (source, _):
        shots = itertools.islice(source.shots, -(-_FEWEST_TIMED // limit) * limit)
        return np.array([x.spent for x in offline.found_in(shots, cell.settings)])
