"""How a network's outputs become boxes, and the steps that several readings share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from uav_detect.detect.feed import Feed, Placement
from uav_detect.records import Array

type Outputs = Mapping[str, Array]


class Found(NamedTuple):
    corners: Array
    """In the frame's pixels; see `Placement`."""
    scores: Array
    labels: Array


class Reading(ABC):
    name: str
    feed = Feed()
    nms_iou = 0.0
    """The overlap past which the weaker box of a class goes. 0 where the network sees to that."""
    names: Mapping[int, str] = {}
    class_count = 0
    """0 where the outputs do not show it."""

    def other_inputs(self, placement: Placement) -> tuple[Array, ...]:
        return ()

    @abstractmethod
    def decode(self, outputs: Outputs, placement: Placement, min_score: float) -> Found:
        """The boxes that reach `min_score`. There are thousands, so the rest are never decoded."""


def corners_of(centred: Array) -> Array:
    """Of rows of centre x, centre y, width, height."""
    centres, halves = centred[:, :2], centred[:, 2:4] / 2
    return np.hstack([centres - halves, centres + halves])


def sigmoid(logits: Array) -> Array:
    shares: Array = 1 / (1 + np.exp(-logits))
    return shares


def softmax(logits: Array) -> Array:
    """Of each row."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Array = odds / odds.sum(axis=1, keepdims=True)
    return shares


def logit(share: float) -> float:
    return float(np.log(share) - np.log1p(-share))


def best_classes(scores: Array, min_score: float) -> tuple[Array, Array, Array]:
    """The rows whose best column reaches `min_score`: which they are, that score, that column."""
    best = scores.max(axis=1)
    rows = np.flatnonzero(best >= min_score)
    return rows, best[rows], scores[rows].argmax(axis=1)


def best_objects(table: Array, min_score: float) -> tuple[Array, Array, Array]:
    """The same, of rows of a box, its objectness, and class scores to be multiplied by that."""
    likely = np.flatnonzero(table[:, 4] >= min_score)
    rows, scores, labels = best_classes(table[likely, 5:] * table[likely, 4:5], min_score)
    return likely[rows], scores, labels
