"""One score from all that is known of a box, and one way to drop the boxes that repeat it."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from uav_detect.records import Box, Observation

SURE = 0.8
_MOST_LOGIT = 7.0


def logit(score: float) -> float:
    score = min(max(score, 1e-6), 1 - 1e-6)
    return math.log(score / (1 - score))


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -30)))


def features(found: Observation, verifier: float | None, motion: float) -> tuple[float, ...]:
    """What `ScoreWeights` weigh, in their order. Where no verifier has spoken, it agrees."""
    own = logit(found.score)
    logits = (
        min(max(x, -_MOST_LOGIT), _MOST_LOGIT) for x in (own, own if verifier is None else verifier)
    )
    return *logits, math.log(max(found.box.size, 4) / 50), max(motion, 0.0), 1.0


class ScoreWeights(NamedTuple):
    """Of a logistic regression. A model stores its own; these serve one that has none."""

    refiner: float = 0.53
    verifier: float = 0.35
    log_size: float = -0.5
    motion: float = 0.5
    bias: float = -1.7

    def log_odds(self, found: Observation, verifier: float | None, motion: float = 0.0) -> float:
        """That the follow network's answer is a drone."""
        return math.sumprod(self, features(found, verifier, motion))


def nms(
    found: Iterable[Observation],
    most: int | None = None,
    same: Callable[[Box, Box], bool] = lambda a, b: a.iou(b) >= 0.4,
) -> list[Observation]:
    """Non-maximum suppression: the first `most` that are not the `same` as an earlier one."""
    kept: list[Observation] = []
    for each in found:
        if len(kept) == most:
            break
        if not any(same(each.box, other.box) for other in kept):
            kept.append(each)
    return kept


def wholes(found: Iterable[Observation]) -> list[Observation]:
    """A part of a drone can look like a small drone, so among sure answers the larger wins."""
    ranked = sorted(found, key=lambda x: -(x.score > SURE) * x.box.size - x.score)
    return nms(ranked, same=Box.overlaps)
