"""A detector's answers on one recording, which stand in for it afterwards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uav_detect.errors import InputError
from uav_detect.frame import Frame
from uav_detect.records import Appearance, Array, Box, Observation

LEAST_SCORE = 0.05
"""Boxes are kept from this score up, since AP needs the doubtful ones too."""
_NO_APPEARANCE = (math.nan,) * len(Appearance._fields)


@dataclass
class Detections:
    name: str
    stamps_ns: Array
    rows: Array
    """One for each stamp: the box, the score, the box's sigma and the appearance."""
    provider: str = "memory"

    @classmethod
    def of(cls, name: str, found: Sequence[tuple[int, list[Observation]]]) -> "Detections":
        frames: dict[int, list[Observation]] = {}
        for stamp_ns, seen in found:
            if stamp_ns in frames and stamp_ns < max(frames):
                raise InputError("its stamps repeat, as if it looped; trim it with `end`")
            frames.setdefault(stamp_ns, seen)
        boxes = [(stamp_ns, x) for stamp_ns, seen in frames.items() for x in seen]
        rows = [(*x.box, x.score, x.box_sigma, *(x.appearance or _NO_APPEARANCE)) for _, x in boxes]
        return cls(name, np.array([stamp_ns for stamp_ns, _ in boxes], np.int64), np.array(rows))

    @cached_property
    def by_stamp(self) -> dict[int, list[Observation]]:
        frames: dict[int, list[Observation]] = {}
        for stamp_ns, row in zip(self.stamps_ns.tolist(), self.rows.tolist(), strict=True):
            look = None if math.isnan(row[6]) else Appearance(*row[6:])
            seen = Observation(Box(*row[:4]), row[4], appearance=look, box_sigma=row[5])
            frames.setdefault(stamp_ns, []).append(seen)
        return frames

    def describe(self) -> str:
        return f"{self.name}, from stored detections"

    def detect(self, frame: Frame, min_score: float, most: int) -> list[Observation]:
        return [x for x in self.by_stamp.get(frame.stamp_ns, ()) if x.score >= min_score][:most]
