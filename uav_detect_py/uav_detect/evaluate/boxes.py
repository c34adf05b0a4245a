"""How well boxes match their labels: F-scores, AP, and id switches."""

import math
from array import array
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from uav_detect.records import Array, Box, Observation

Match = Literal["iou", "centre"]
"""A hit overlaps its label by more than LEAST_IOU, or has its centre inside a loose label."""
LEAST_IOU = 0.6
AP_IOU = 0.5
COLUMNS = (
    *("frame", "boxes", "labels", "hits", "switches", "iou"),
    *Box._fields,
    *(f"label_{name}" for name in Box._fields),
)
"""The box and the label are the first that are left over, or else a pair."""
_RECALLS = np.linspace(0, 1, 101)
_NO_BOX = (math.nan,) * 4


def _pairs(
    seen: Sequence[Observation],
    labels: Mapping[int, Box],
    match: Match,
    least_iou: float,
    followers: Mapping[int, int],
) -> dict[int, int]:
    """Each hit's label, by its place in `seen`. Followers pick first, then the surest."""
    free, pairs = dict(labels), {}
    for keeping in (True, False):
        for index in sorted(range(len(seen)), key=lambda index: -seen[index].score):
            box = seen[index].box
            fits = {
                key: box.iou(label) if match == "iou" else -math.dist(box.centre, label.centre)
                for key, label in free.items()
                if (box.iou(label) > least_iou if match == "iou" else label.contains(*box.centre))
                and (not keeping or followers.get(key) == seen[index].id)
            }
            if fits and index not in pairs:
                pairs[index] = max(fits, key=fits.__getitem__)
                del free[pairs[index]]
    return pairs


def precision_curve(ranked: Array, labels: int) -> Array:
    """The best precision at each of 101 recalls, as COCO has it. Rows are a score and a hit."""
    hits = np.cumsum(ranked[np.argsort(-ranked[:, 0], kind="stable"), 1])
    precision = np.maximum.accumulate((hits / np.arange(1, len(hits) + 1))[::-1])[::-1]
    curve: Array = np.append(precision, 0.0)[np.searchsorted(hits / max(labels, 1), _RECALLS)]
    return curve


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def box_metrics(table: Array, ranked: Array) -> dict[str, Any]:
    """By the tracker paper's rules, a label with a wrong box is no false negative."""
    boxes, labels, hits, switches = (int(x) for x in table[:, 1:5].sum(axis=0))
    misses = int(np.maximum(table[:, 2] - table[:, 1], 0).sum())
    return {
        "true_positives": hits,
        "false_positives": boxes - hits,
        "false_negatives": labels - hits,
        "precision": _share(hits, boxes),
        "recall": _share(hits, labels),
        "f_score": _share(2 * hits, boxes + labels),
        "paper_false_negatives": misses,
        "paper_recall": _share(hits, hits + misses),
        "paper_f_score": _share(2 * hits, hits + boxes + misses),
        "labels": labels,
        "ap50": float(precision_curve(ranked, labels).mean()) if labels else None,
        "id_switches": switches,
    }


class BoxScores:
    def __init__(self, match: Match = "iou") -> None:
        self.match = match
        self._rows, self._ranked = array("d"), array("d")
        self._followers: dict[int, int] = {}

    def add(
        self,
        frame: int,
        seen: Sequence[Observation],
        labels: Mapping[int, Box],
        ranked: Sequence[Observation] | None = None,
    ) -> None:
        """`labels` are by id, negative for none. AP goes by `ranked`, where that has more boxes."""
        pairs = _pairs(seen, labels, self.match, LEAST_IOU, self._followers)
        ids = {key: seen[index].id for index, key in pairs.items() if key >= 0 and seen[index].id}
        switches = sum(self._followers.get(key, id_) != id_ for key, id_ in ids.items())
        self._followers |= ids
        strays = [x.box for index, x in enumerate(seen) if index not in pairs]
        missed = [x for key, x in labels.items() if key not in pairs.values()]
        if pairs and not strays and not missed:
            index, key = next(iter(pairs.items()))
            strays, missed = [seen[index].box], [labels[key]]
        iou = strays[0].iou(missed[0]) if strays and missed else 0.0
        box, label = (next(iter(x), _NO_BOX) for x in (strays, missed))
        self._rows.extend((frame, len(seen), len(labels), len(pairs), switches, iou, *box, *label))
        ranked = seen if ranked is None else ranked
        hits = _pairs(ranked, labels, self.match, AP_IOU, {})
        self._ranked.extend(x for n, found in enumerate(ranked) for x in (found.score, n in hits))

    def table(self) -> Array:
        """A row of COLUMNS for each frame."""
        return np.array(self._rows).reshape(-1, len(COLUMNS))

    def ranked(self) -> Array:
        return np.array(self._ranked).reshape(-1, 2)

    def metrics(self) -> dict[str, Any]:
        return box_metrics(self.table(), self.ranked())
