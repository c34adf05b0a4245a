"""One score from all that is known of a box, and one way to drop the boxes that repeat it."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from uav_detect.records import Box, Observation

SURE = 0.8
_MOST_LOGIT = 7.0
SPECK_PX, _NEAR_PX = 12, 60


def logit(score: float) -> float:
    score = min(max(score, 1e-6), 1 - 1e-6)
    return math.log(score / (1 - score))


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -30)))


class Surroundings(NamedTuple):
    """What a video tells of a box beyond its looks."""

    motion: float
    """The motion cue's evidence."""
    plain: bool
    """Whether the box lies in front of sky, a wall or a carpet."""


def features(
    found: Observation, verifier: float | None, scene: Surroundings | None
) -> tuple[float, ...]:
    """What `ScoreWeights` weigh, in their order. Where no verifier has spoken, it agrees."""
    own, size = min(max(logit(found.score), -_MOST_LOGIT), _MOST_LOGIT), found.box.size
    other = own if verifier is None else min(max(verifier, -_MOST_LOGIT), _MOST_LOGIT)
    if scene is None:
        return own, other, math.log(max(size / _NEAR_PX, 1)), 0.0, 0.0, 1.0
    if scene.plain:
        # Birds and aircraft move too, so here motion says nothing.
        return own, other, 0.0, 0.0, min(max(2 - size / SPECK_PX, 0), 1), 1.0
    return own, other, 0.0, max(scene.motion, 0), 0.0, 1.0


class ScoreWeights(NamedTuple):
    """Of a logistic regression. A model stores its own; these serve one that has none."""

    refiner: float = 0.55
    verifier: float = 0.4
    near: float = 0.7
    """In a single picture, on the log of a large box's size, since there are few places for one."""
    motion: float = 0.5
    speck: float = 3.2
    """Against sky, on being too small for the networks ever to be sure."""
    bias: float = -0.3

    def log_odds(
        self, found: Observation, verifier: float | None, scene: Surroundings | None
    ) -> float:
        """That the follow network's answer is a drone. A single picture has no `scene`."""
        return math.sumprod(self, features(found, verifier, scene))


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
