"""The drone model: a small network proposes, and a larger one looks closely at each proposal."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from uav_detect.detect import crops
from uav_detect.detect.drone_file import SHIPPED, digest_of, open_networks, read_drone_model
from uav_detect.detect.pyramid import levels, peaks
from uav_detect.detect.session import Session, on_device
from uav_detect.detect.sifting import NEAR_PX, SURE, distinct, judged, unlike
from uav_detect.frame import Frame, Image, Window
from uav_detect.records import Box, Observation
from uav_detect.settings import Settings

_LEAST_PROPOSAL = 0.08
_LEAST_SMALL_PROPOSAL, _SMALL_PX = 0.3, 50
_OFF = (0.08, 0.13, 0.3)
"""How far a drone may be off its window: shares of its width and height, and a log of zoom."""
_WORTH_A_SECOND_LOOK = 0.05
_GOOD_VERDICT = 2.0
"""A drone that the other two networks doubt hardly ever gets a better one."""
_LEAST_HINT, _HINTS = 0.003, 12
"""Weaker proposals of near drones, tried where nothing is sure: their least score and number."""


def _well_framed(box: Box, window: Window) -> bool:
    ideal = crops.window_around(box)
    across = abs(ideal.left - window.left + (ideal.width - window.width) / 2) / window.width
    down = abs(ideal.top - window.top + (ideal.height - window.height) / 2) / window.height
    return (
        across < _OFF[0] and down < _OFF[1] and abs(math.log(ideal.width / window.width)) < _OFF[2]
    )


def _is_likely(proposal: Observation) -> bool:
    """The search is sure of most small drones, and faintly suspects any number of small things."""
    smallness = min(_SMALL_PX / proposal.box.size, 1) ** 2
    return proposal.score >= max(_LEAST_PROPOSAL, _LEAST_SMALL_PROPOSAL * smallness)


def _promise(proposal: Observation) -> tuple[bool, float]:
    """Hints come last, and of those, the larger have fewer rivals."""
    likely = proposal.score >= _LEAST_PROPOSAL
    return likely, proposal.score * (1 if likely else proposal.box.size)


def _warmed(sessions: dict[str, Session]) -> dict[str, Session]:
    """The first run allocates and chooses kernels, and shows whether a GPU works."""
    sizes = {
        "search": (208, 336),
        "follow": (crops.CROP_HEIGHT, crops.CROP_WIDTH),
        "judge": (crops.JUDGE_HEIGHT, crops.JUDGE_WIDTH),
    }
    for name, session in sessions.items():
        session.run(np.zeros((1, *sizes[name], 3), np.uint8))
    return sessions


class DroneModel:
    """Boxes are in source pixels, and whole: that of a drone at the edge reaches past it."""

    def __init__(self, settings: Settings) -> None:
        path = Path(settings.model or SHIPPED)
        model = read_drone_model(path)
        self.name = f"{path.name}@{digest_of(path, model)}"
        self.min_size = settings.min_size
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
        self, windows: Sequence[Window], tiles: Sequence[Image], hints: bool = False
    ) -> list[Observation]:
        """Places that may hold a drone, the likeliest first."""
        found = []
        for window, tile in zip(windows, tiles, strict=True):
            least = _LEAST_HINT if hints and window.width > window.out_width else _LEAST_PROPOSAL
            answer = self._sessions["search"].run(np.ascontiguousarray(tile)[None])[0][0]
            found += peaks(answer, window, least)
        found = [x for x in found if x.score >= _LEAST_PROPOSAL or x.box.size > NEAR_PX]
        return sorted(found, key=_promise, reverse=True)

    def _look(self, windows: Sequence[Window], images: Sequence[Image]) -> list[Observation]:
        batch = np.array([crops.levelled(image) for image in images])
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

    def look_at(
        self, frame: Frame, proposals: Sequence[Observation]
    ) -> dict[Observation, Observation]:
        """What a close look finds in the frame, and the proposal that led to each."""
        seen = self.examine(frame, [crops.window_around(x.box) for x in proposals])
        return {x: origin for x, origin in zip(seen, proposals, strict=True) if frame.shows(x.box)}

    def _weighed(
        self, frame: Frame, proposals: list[Observation], least: float, most: int
    ) -> list[Observation]:
        """These, looked at closely. The judge sees those that a good verdict would pass."""
        origins = self.look_at(frame, proposals)
        seen = sorted(origins, key=lambda x: -x.score)
        if "judge" not in self._sessions:
            return seen
        seen = unlike(
            (x for x in seen if judged(x, origins[x], _GOOD_VERDICT).score >= least), most, 0.7
        )
        verdicts = self.judge(frame, [x.box for x in seen])
        return [judged(x, origins[x], y) for x, y in zip(seen, verdicts, strict=True)]

    def detect(self, frame: Frame, min_score: float, most: int) -> list[Observation]:
        """Every drone in one frame, on its own evidence, the surest first."""
        pyramid = levels(frame.width, frame.height, 1280, 1088, self.min_size)
        windows = [tile for level in pyramid for tile in level]
        proposals = self.propose(windows, frame.crop(windows), hints=True)
        likely = unlike(filter(_is_likely, proposals), 2 * most)
        seen = self._weighed(frame, likely, min_score, most)
        if all(x.score < SURE for x in seen):
            hints = (x for x in proposals if x.score < _LEAST_PROPOSAL)
            seen += self._weighed(frame, unlike(hints, _HINTS), min_score, _HINTS // 3)
        found = distinct(x for x in seen if x.score >= min_score)
        return sorted(found, key=lambda x: -x.score)[:most]
