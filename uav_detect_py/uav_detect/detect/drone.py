"""The drone model: a small network proposes, and a larger one looks closely at each proposal."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from uav_detect.detect import crops
from uav_detect.detect.drone_file import SHIPPED, open_networks, read_drone_model
from uav_detect.detect.pyramid import levels, peaks
from uav_detect.detect.session import CPU
from uav_detect.errors import InputError
from uav_detect.frame import Frame, Image, Window
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings

_LEAST_PROPOSAL = 0.08
_OFF = (0.08, 0.13, 0.3)
"""How far a drone may be off its window: shares of its width and height, and a log of zoom."""
_WORTH_A_SECOND_LOOK = 0.05
_LEAST_HINT, _HINTS, _NEAR_PX = 0.003, 12, 60
"""Weaker proposals, tried where nothing is sure: their least score, how many, and how large."""
_WORTH_JUDGING = 0.003
_SURE = 0.8


def _well_framed(box: Box, window: Window) -> bool:
    ideal = crops.window_around(box)
    across = abs(ideal.left - window.left + (ideal.width - window.width) / 2) / window.width
    down = abs(ideal.top - window.top + (ideal.height - window.height) / 2) / window.height
    return (
        across < _OFF[0] and down < _OFF[1] and abs(math.log(ideal.width / window.width)) < _OFF[2]
    )


def unlike(found: Iterable[Observation], most: int, iou: float = 0.4) -> list[Observation]:
    """The first `most` that repeat no earlier one."""
    chosen: list[Observation] = []
    for each in found:
        if len(chosen) == most:
            break
        if all(each.box.iou(other.box) < iou for other in chosen):
            chosen.append(each)
    return chosen


def distinct(seen: Iterable[Observation]) -> list[Observation]:
    """A part of a drone can look like a small drone, so among sure answers the larger wins."""
    kept: list[Observation] = []
    for found in sorted(seen, key=lambda x: -(x.score > _SURE) * x.box.size - x.score):
        if not any(found.box.overlaps(other.box) for other in kept):
            kept.append(found)
    return kept


def judged(found: Observation, verdict: float) -> Observation:
    """With the mean of the two networks' logits as its score."""
    odds = math.sqrt(found.score / (1 - found.score + 1e-9) * math.exp(min(verdict, 30)))
    return replace(found, score=odds / (1 + odds))


class DroneModel:
    """Boxes are in source pixels, and whole: that of a drone at the edge reaches past it."""

    def __init__(self, settings: Settings) -> None:
        path = Path(settings.model or SHIPPED)
        model = read_drone_model(path)
        self.name = f"{path.name}@{hashlib.sha256(path.read_bytes()).hexdigest()[:12]}"
        self.min_size, self._why_cpu = settings.min_size, ""
        try:
            self._sessions = open_networks(
                model, settings.device.replace("auto", "cuda"), settings.threads
            )
        except InputError as error:
            if settings.device != "auto":
                raise
            self._why_cpu = f"; {error}"
            self._sessions = open_networks(model, "cpu", settings.threads)
        self.provider = self._sessions["search"].provider
        # Asked first, since setting it anew hangs a process that was forked.
        if cv2.getNumThreads() != settings.threads:
            cv2.setNumThreads(settings.threads)
        # The first run allocates, and on a GPU chooses kernels.
        self._sessions["search"].run(np.zeros((1, 208, 336, 3), np.uint8))
        self._sessions["follow"].run(
            np.zeros((1, crops.CROP_HEIGHT, crops.CROP_WIDTH, 3), np.uint8)
        )

    def describe(self) -> str:
        return f"{self.name} on {self.provider}{self._why_cpu if self.provider == CPU else ''}"

    def propose(
        self, windows: Sequence[Window], tiles: Sequence[Image], least: float = _LEAST_PROPOSAL
    ) -> list[Observation]:
        """Places that may hold a drone, the likeliest first."""
        found = []
        for window, tile in zip(windows, tiles, strict=True):
            answer = self._sessions["search"].run(np.ascontiguousarray(tile)[None])[0][0]
            found += peaks(answer, window, least)
        return sorted(found, key=lambda peak: -peak.score)

    def _look(self, windows: Sequence[Window], images: Sequence[Image]) -> list[Observation]:
        batch = np.stack([crops.levelled(image) for image in images])
        rows = self._sessions["follow"].run(batch)[0].reshape(len(batch), -1).tolist()
        return [crops.read_answer(row, window) for row, window in zip(rows, windows, strict=True)]

    def examine(
        self, frame: Frame, windows: Sequence[Window], images: Sequence[Image] | None = None
    ) -> list[Observation]:
        """What each window holds. One that framed its drone badly is moved and read again."""
        if not windows:
            return []
        seen = self._look(windows, frame.crop(windows) if images is None else images)
        again = {
            index: crops.window_around(found.box)
            for index, (found, window) in enumerate(zip(seen, windows, strict=True))
            if found.score > _WORTH_A_SECOND_LOOK and not _well_framed(found.box, window)
        }
        if again:
            better = list(again.values())
            for index, found in zip(again, self._look(better, frame.crop(better)), strict=True):
                seen[index] = found
        return seen

    def judge(self, frame: Frame, boxes: Sequence[Box]) -> list[float]:
        """A second opinion of each box, as a logit. None at all from a model with no judge."""
        if not boxes or "judge" not in self._sessions:
            return []
        images = np.stack(frame.crop([crops.judged_window(box) for box in boxes]))
        return list(self._sessions["judge"].run(images)[0].tolist())

    def verify(
        self, frame: Frame, proposals: Iterable[Observation], most: int
    ) -> list[Observation]:
        """A close look at the first `most` distinct proposals. One answer for each drone."""
        return distinct(self.look_at(frame, unlike(proposals, most)))

    def look_at(self, frame: Frame, proposals: Sequence[Observation]) -> list[Observation]:
        seen = self.examine(frame, [crops.window_around(x.box) for x in proposals])
        return [x for x in seen if frame.shows(x.box)]

    def _weighed(self, frame: Frame, proposals: list[Observation], most: int) -> list[Observation]:
        """The likeliest of these, scored by both the follow network and the judge."""
        seen = sorted(self.look_at(frame, proposals), key=lambda x: -x.score)
        seen = unlike((x for x in seen if x.score > _WORTH_JUDGING), most, 0.7)
        verdicts = self.judge(frame, [x.box for x in seen])
        return [judged(*pair) for pair in zip(seen, verdicts, strict=True)] if verdicts else seen

    def detect(self, frame: Frame, min_score: float, most: int) -> list[Observation]:
        """Every drone in one frame, on its own evidence, the surest first."""
        pyramid = levels(frame.width, frame.height, 1280, 1088, self.min_size)
        windows = [tile for level in pyramid for tile in level]
        proposals = self.propose(windows, frame.crop(windows), _LEAST_HINT)
        likely = unlike((x for x in proposals if x.score >= _LEAST_PROPOSAL), 2 * most)
        seen = self._weighed(frame, likely, most)
        if all(x.score < _SURE or x.box.size < _NEAR_PX for x in seen):
            # The search is least sure of near drones, where there are the fewest places to try.
            hints = (x for x in proposals if x.score < _LEAST_PROPOSAL and x.box.size > _NEAR_PX)
            ranked = sorted(hints, key=lambda x: -x.score * x.box.size)
            seen += self._weighed(frame, unlike(ranked, _HINTS), _HINTS // 3)
        found = distinct(x for x in seen if x.score >= min_score)
        return sorted(found, key=lambda x: -x.score)[:most]
