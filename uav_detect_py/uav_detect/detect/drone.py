"""The drone model: a small network proposes, and a larger one looks closely at each proposal."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from uav_detect.detect import crops
from uav_detect.detect.drone_file import (
    SCORE_KEY,
    SHIPPED,
    digest_of,
    notes_of,
    open_networks,
    read_drone_model,
)
from uav_detect.detect.motion.change import Change, with_change
from uav_detect.detect.pyramid import levels, peaks
from uav_detect.detect.scoring import SURE, ScoreWeights, logit, nms, sigmoid, wholes
from uav_detect.detect.session import Session, on_device
from uav_detect.frame import Frame, Image, Window
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings

_LEAST_PROPOSAL = 0.08
_OFF = (0.08, 0.13, 0.3)
"""How far a drone may be off its window: shares of its width and height, and a log of zoom."""
_WORTH_A_SECOND_LOOK = 0.05
_GOOD_VERDICT = 4.0
"""The judge is asked only about boxes that this logit would lift far enough."""
_LEAST_WEAK_PROPOSAL, _WEAK_PROPOSALS, _NEAR_PX = 0.003, 12, 60
"""The search is least sure of near drones, so where nothing is sure, weak proposals are tried."""


def _well_framed(box: Box, window: Window) -> bool:
    ideal = crops.window_around(box)
    across = abs(ideal.left - window.left + (ideal.width - window.width) / 2) / window.width
    down = abs(ideal.top - window.top + (ideal.height - window.height) / 2) / window.height
    return (
        across < _OFF[0] and down < _OFF[1] and abs(math.log(ideal.width / window.width)) < _OFF[2]
    )


def _promise(proposal: Observation) -> tuple[bool, float]:
    """Weak proposals come last, and of those, the larger have fewer rivals."""
    likely = proposal.score >= _LEAST_PROPOSAL
    return likely, proposal.score * (1 if likely else proposal.box.size)


def _warmed(sessions: dict[str, Session]) -> dict[str, Session]:
    """The first run allocates and chooses kernels, and shows whether a GPU works."""
    shapes = {
        "search": (208, 336, crops.CHANNELS),
        "follow": (crops.CROP_HEIGHT, crops.CROP_WIDTH, crops.CHANNELS),
        "judge": (crops.JUDGE_HEIGHT, crops.JUDGE_WIDTH, 3),
    }
    for name, session in sessions.items():
        session.run(np.zeros((1, *shapes[name]), np.uint8))
    return sessions


class DroneModel:
    """Boxes are in source pixels, and whole: that of a drone at the edge reaches past it."""

    def __init__(self, settings: Settings) -> None:
        path = Path(settings.model or SHIPPED)
        model = read_drone_model(path)
        self.name = f"{path.name}@{digest_of(path, model)}"
        self.min_size = settings.min_size
        self.weights = ScoreWeights(**json.loads(notes_of(model).get(SCORE_KEY, "{}")))
        self._sessions, self._why_cpu = on_device(
            settings.device, lambda device: _warmed(open_networks(model, device, settings.threads))
        )
        self.provider = self._sessions["search"].provider
        # Asked first, since setting it anew hangs a process that was forked.
        if cv2.getNumThreads() != settings.threads:
            cv2.setNumThreads(settings.threads)

    def describe(self) -> str:
        return f"{self.name} on {self.provider}{self._why_cpu}"

    def propose(
        self, frame: Frame, windows: Sequence[Window], change: Change | None, weak: bool = False
    ) -> list[Observation]:
        """Places that may hold a drone, the likeliest first."""
        found = []
        for window, tile in zip(windows, frame.crop(windows) if windows else (), strict=True):
            coarse = window.width > window.out_width
            answer = self._sessions["search"].run(with_change(tile, window, change)[None])[0][0]
            found += peaks(
                answer, window, _LEAST_WEAK_PROPOSAL if weak and coarse else _LEAST_PROPOSAL
            )
        found = [x for x in found if x.score >= _LEAST_PROPOSAL or x.box.size > _NEAR_PX]
        return sorted(found, key=_promise, reverse=True)

    def _look(
        self, frame: Frame, windows: Sequence[Window], change: Change | None
    ) -> list[Observation]:
        if not windows:
            return []
        batch: list[Image] = [
            with_change(crops.levelled(image), window, change)
            for window, image in zip(windows, frame.crop(windows), strict=True)
        ]
        rows = self._sessions["follow"].run(np.array(batch))[0].reshape(len(batch), -1).tolist()
        return [crops.read_answer(row, window) for row, window in zip(rows, windows, strict=True)]

    def refine(
        self, frame: Frame, guesses: Sequence[Box], change: Change | None
    ) -> list[Observation]:
        """What is at each guess. A crop that framed its drone badly is moved and read again."""
        windows = list(map(crops.window_around, guesses))
        seen = self._look(frame, windows, change)
        again = {
            index: crops.window_around(found.box)
            for index, (found, window) in enumerate(zip(seen, windows, strict=True))
            if found.score > _WORTH_A_SECOND_LOOK and not _well_framed(found.box, window)
        }
        for index, found in zip(again, self._look(frame, [*again.values()], change), strict=True):
            seen[index] = found
        return seen

    def verify(self, frame: Frame, boxes: Sequence[Box]) -> Sequence[float | None]:
        """The judge's logit for each box, or None from a model that has no judge."""
        if not boxes or "judge" not in self._sessions:
            return [None] * len(boxes)
        images = np.stack(frame.crop([crops.judged_window(box) for box in boxes]))
        return list(self._sessions["judge"].run(images)[0].tolist())

    def _scored(
        self, frame: Frame, proposals: list[Observation], least: float, most: int
    ) -> list[Observation]:
        seen = self.refine(frame, [x.box for x in proposals], None)
        hopeful = (
            x
            for x in sorted(seen, key=lambda x: -x.score)
            if frame.shows(x.box) and self.weights.log_odds(x, _GOOD_VERDICT, None) >= logit(least)
        )
        seen = nms(hopeful, most, lambda a, b: a.iou(b) >= 0.7)
        return [
            replace(x, score=sigmoid(self.weights.log_odds(x, verdict, None)))
            for x, verdict in zip(seen, self.verify(frame, [x.box for x in seen]), strict=True)
        ]

    def detect(self, frame: Frame, min_score: float, most: int) -> list[Observation]:
        """Every drone in one frame, by its looks alone, the surest first."""
        pyramid = levels(frame.width, frame.height, 1280, 1088, self.min_size)
        proposals = self.propose(frame, [x for level in pyramid for x in level], None, weak=True)
        likely = nms((x for x in proposals if x.score >= _LEAST_PROPOSAL), 2 * most)
        seen = self._scored(frame, likely, min_score, most)
        if all(x.score < SURE for x in seen):
            weak = nms((x for x in proposals if x.score < _LEAST_PROPOSAL), _WEAK_PROPOSALS)
            seen += self._scored(frame, weak, min_score, _WEAK_PROPOSALS // 3)
        found = wholes(x for x in seen if x.score >= min_score)
        return sorted(found, key=lambda x: -x.score)[:most]
