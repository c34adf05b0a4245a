"""A recording's results against its truth: what `evaluate` and each cell of a study come to."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from uav_detect.errors import InputError
from uav_detect.evaluate.boxes import BoxScores, Match
from uav_detect.evaluate.errors import Errors, Flight
from uav_detect.evaluate.truth import Truth
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.outline import outline_box
from uav_detect.io.sources import Source
from uav_detect.offline import Result
from uav_detect.records import Array, Box, Observation
from uav_detect.settings import Settings

type Labels = Callable[[Result], Mapping[int, Box] | None]
"""A frame's true boxes by id, or None where they are not known."""


@dataclass(frozen=True)
class Reference:
    """What a recording is scored against. With no `labels`, the airframe is projected."""

    truth: Truth | None = None
    airframe: Airframe | None = None
    labels: Labels | None = None
    match: Match = "iou"

    def boxes(self, result: Result, pose: Array | None) -> Mapping[int, Box] | None:
        if self.labels:
            return self.labels(result)
        turned = self.truth and self.truth.has_rotation
        if pose is None or not (turned and result.camera and self.airframe):
            return None
        # A target whose centre is out of view may still show a part, and a box on that is no fault.
        box = outline_box(pose, result.camera, self.airframe)
        if box is None:
            return None if result.observations else {}
        return {1: box.clipped(result.camera.width, result.camera.height)}


@dataclass(frozen=True)
class Score:
    metrics: dict[str, Any]
    flight: Flight | None
    """The positions, where there was motion capture."""
    boxes: Array = field(default_factory=lambda: BoxScores().table())
    ranked: Array = field(default_factory=lambda: BoxScores().ranked())
    """As `BoxScores` gives them."""
    detector: str = ""
    times: Array = field(default_factory=lambda: np.empty((0, 2)))


def wants_positions(
    source: Source, truth: Path | None, labels: Labels | None, settings: Settings
) -> bool:
    """Labels are enough to score, unless all that positions need was given too."""
    sized = settings.airframe or settings.airframe_size
    return bool(truth or not labels or (sized and source.bag and source.bag.mocap_topics(settings)))


def time_metrics(times: Array) -> dict[str, float | None]:
    """Rows are a frame's seconds, and whether the detector searched it to start a tracker."""
    parts = {"start": times[:, 1] > 0, "update": times[:, 1] == 0, "mean": times[:, 1] >= 0}
    return {
        name: float(times[rows, 0].mean()) if rows.any() else None for name, rows in parts.items()
    }


def score(
    results: Iterable[Result],
    reference: Reference,
    ranked: Mapping[int, Sequence[Observation]] | None = None,
) -> Score:
    """`ranked` has each frame's boxes down to a low score, for AP, by its stamp."""
    errors, boxes, truth = Errors(keep_frames=True), BoxScores(reference.match), reference.truth
    frames, posed, detector, times = 0, 0, "", array("d")
    for result in results:
        shot, pose, detector = result.shot, None, result.detector
        frames += 1
        times.extend(result.spent)
        if truth and result.camera:
            pose = truth.at(shot)
            posed += pose is not None
            position = None if pose is None else pose[:3, 3]
            errors.add(shot.number, shot.stamp_ns, result.main, position, result.camera)
        if (labels := reference.boxes(result, pose)) is not None:
            doubtful = None if ranked is None else ranked.get(shot.stamp_ns, ())
            boxes.add(shot.number, result.observations, labels, doubtful)
    if truth and not posed:
        raise InputError(
            "the motion capture covers none of the frames' stamps; if the clocks differ, "
            "set --time-offset, or run `uav-detect calibrate`"
        )
    if truth and not errors.in_view:
        raise InputError(
            "by the motion capture, the target is never in view; the camera's frame must be an "
            "optical one (z forward, x right), or run `uav-detect calibrate` to find the mount"
        )
    table = boxes.table()
    if reference.labels and not len(table):
        raise InputError("the labels cover none of the recording's frames")
    flight = errors.flight() if truth else None
    metrics = errors.metrics() | {"frames": frames, "boxes": boxes.metrics()}
    return Score(metrics, flight, table, boxes.ranked(), detector, np.reshape(times, (-1, 2)))
