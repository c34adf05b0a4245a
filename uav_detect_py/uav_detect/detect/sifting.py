"""Choosing among the drone model's proposals and answers."""

import math
from collections.abc import Iterable
from dataclasses import replace

from uav_detect.records import Observation

SURE = 0.8
NEAR_PX = 60
"""The search is least sure of drones this large, for which there are the fewest places to try."""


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
    for found in sorted(seen, key=lambda x: -(x.score > SURE) * x.box.size - x.score):
        if not any(found.box.overlaps(other.box) for other in kept):
            kept.append(found)
    return kept


def judged(found: Observation, verdict: float) -> Observation:
    """With the mean of the two networks' logits as its score."""
    odds = math.sqrt(found.score / (1 - found.score + 1e-9) * math.exp(min(verdict, 30)))
    return replace(found, score=odds / (1 + odds))
