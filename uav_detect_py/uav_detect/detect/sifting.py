"""Choosing among the drone model's proposals and answers."""

import math
from collections.abc import Iterable
from dataclasses import replace

from uav_detect.records import Observation

SURE = 0.8
VERDICTS = (-7.0, 4.0)
"""The judge's logit counts within these. It passes parts of drones too gladly."""
NEAR_PX = 60
"""The search is least sure of drones this large, for which there are the fewest places to try."""


def logit(score: float) -> float:
    score = min(max(score, 0.003), 0.999)
    return math.log(score / (1 - score))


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


def judged(found: Observation, proposal: Observation, verdict: float) -> Observation:
    """Scored by all three networks, and by how few rivals a box of its size has in a frame."""
    evidence = 0.6 * logit(found.score) + 0.4 * min(verdict, VERDICTS[1])
    evidence += 0.25 * logit(proposal.score) + 0.7 * math.log(max(found.box.size / NEAR_PX, 1))
    return replace(found, score=1 / (1 + math.exp(-max(evidence, -30))))
