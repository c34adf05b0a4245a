"""A recording's results against its truth: what `evaluate` and each cell of a study come to."""

import logging
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from uav_detect.errors import InputError
from uav_detect.evaluate.boxes import BoxScores, Match
from uav_detect.evaluate.errors import Errors, Flight
from uav_detect.evaluate.followers import Followers
from uav_detect.evaluate.truth import Truth
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.outline import outline_box
from uav_detect.io.sources import Source
from uav_detect.offline import Result
from uav_detect.records import Array, Box, Observation, Target
from uav_detect.settings import Settings

_log = logging.getLogger("uav_detect")
_APART = 0.15
"""A body closer to the target than this is the same drone, under another name."""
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
    return bool(truth or not labels or (sized and source.bag and source.bag.has_mocap(settings)))


def time_metrics(times: Array) -> dict[str, float | None]:
    """Rows are a frame's seconds, and whether the detector searched it to start a tracker."""
    parts = {"start": times[:, 1] > 0, "update": times[:, 1] == 0, "mean": times[:, 1] >= 0}
    return {
        name: float(times[rows, 0].mean()) if rows.any() else None for name, rows in parts.items()
    }


class _Choice:
    """Chooses the target to score: the main one, or the one that follows a body that is named."""

    def __init__(self, truth: Truth) -> None:
        self._truth, self._followers = truth, Followers()
        self._not_main = 0

    def of(self, result: Result, position: Array | None) -> tuple[Target | None, list[Box]]:
        """Also gives the boxes of the tracks that follow other bodies."""
        assert result.camera
        body, main = self._truth.rig.target(result.shot.camera_frame), result.main
        positions = self._truth.others(result.shot)
        if position is not None:
            apart = {x: y for x, y in positions.items() if np.linalg.norm(y - position) > _APART}
            positions = apart | {body: position}
        follower = self._followers.update(result.targets, positions, result.camera).get(body)
        others = [
            x
            for x in result.targets
            if self._followers.body_of(x.observation.id) not in (None, body)
        ]
        self._not_main += follower is not None and follower is not main
        # A main target that follows no body is scored, or the grossest errors would go unseen.
        chosen = None if any(x is main for x in others) else main
        named = self._truth.named and follower
        return follower if named else chosen, [x.observation.box for x in others]

    def warn(self) -> None:
        if self._not_main:
            _log.warning(
                "in %d frames the track that follows the target's body is not the main target; %s",
                self._not_main,
                "that track is scored"
                if self._truth.named
                else "the main one is scored, unless --target-body names the body",
            )


def score(
    results: Iterable[Result],
    reference: Reference,
    ranked: Mapping[int, Sequence[Observation]] | None = None,
) -> Score:
    """`ranked` has each frame's boxes down to a low score, for AP, by its stamp."""
    errors, boxes, truth = Errors(keep_frames=True), BoxScores(reference.match), reference.truth
    frames, posed, detector, times = 0, 0, "", array("d")
    choice = _Choice(truth) if truth else None
    for result in results:
        shot, pose, detector, others = result.shot, None, result.detector, list[Box]()
        frames += 1
        times.extend(result.spent)
        if truth and choice and result.camera:
            pose = truth.at(shot)
            posed += pose is not None
            position = None if pose is None else pose[:3, 3]
            target, others = choice.of(result, position)
            errors.add(shot.number, shot.stamp_ns, target, position, result.camera)
        if (labels := reference.boxes(result, pose)) is not None:
            doubtful = None if ranked is None else ranked.get(shot.stamp_ns, ())
            seen = result.observations
            if others and not reference.labels:
                # Only the target is projected, so a box on another body is no fault.
                seen = [x for x in seen if x.box not in others]
                doubtful = doubtful and [
                    x for x in doubtful if not any(map(x.box.overlaps, others))
                ]
            boxes.add(shot.number, seen, labels, doubtful)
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
    if reference.labels and len(table) < frames:
        _log.warning(
            "%d of %d frames have no labels, so the boxes' figures leave them out",
            frames - len(table),
            frames,
        )
    if choice:
        choice.warn()
    flight = errors.flight() if truth else None
    metrics = errors.metrics() | {"frames": frames, "boxes": boxes.metrics()}
    return Score(metrics, flight, table, boxes.ranked(), detector, np.reshape(times, (-1, 2)))
