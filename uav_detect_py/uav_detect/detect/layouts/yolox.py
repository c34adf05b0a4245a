"""YOLOX: a row of a box, its objectness and class scores for each cell of three grids."""

from functools import lru_cache

import numpy as np

from uav_detect.detect.export import Export
from uav_detect.detect.feed import BYTES, Feed, Fit, Placement, Size
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.table import (
    Table,
    are_scores,
    from_ultralytics,
    grid_of,
    strides_for,
)
from uav_detect.detect.reading import Found, best_objects, corners_of
from uav_detect.records import Array
from uav_detect.settings import Settings

_MOST_CELLS_AWAY = 16
"""No undecoded offset, or log of a size, comes near this. Pixels pass it in any picture."""


@lru_cache(4)
def _cells(size: Size, strides: tuple[int, ...]) -> Array:
    """Each row's column, row and stride."""
    grids = [(stride, *grid_of(size, stride)) for stride in strides]
    return np.array([(x, y, s) for s, across, down in grids for y, x in np.ndindex(down, across)])


class YoloX(Table):
    """As exported by default, with each box relative to its cell."""

    name, nms_iou = "yolox", 0.45
    feed = Feed(Fit.CORNER, (640, 640), padding=114, bgr=True, divisor=BYTES)

    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        rows, columns = self.table_of(export.trial).shape
        self._strides = strides_for(rows, export.trial_size)
        self.count_classes(columns - 5)

    @classmethod
    def match_table(cls, table: Array, export: Export) -> Match:
        rows, columns = table.shape
        if columns < 6 or not strides_for(rows, export.trial_size) or not are_scores(table[:, 4:]):
            return Match.NO
        return Match.sure_if(not from_ultralytics(export) and cls.evident(table[:, :4], export))

    @staticmethod
    def evident(boxes: Array, export: Export) -> bool:
        # Boxes in 0..1 are small numbers too, but never negative.
        relative = "output" in export.trial or boxes.min() < 0
        return bool(relative and np.abs(boxes).max() < _MOST_CELLS_AWAY)

    def in_pixels(self, boxes: Array, rows: Array, canvas: Size) -> Array:
        cells = _cells(canvas, self._strides)[rows]
        pixels: Array = (
            np.hstack([boxes[:, :2] + cells[:, :2], np.exp(boxes[:, 2:])]) * cells[:, 2:]
        )
        return pixels

    def decode_table(self, table: Array, placement: Placement, min_score: float) -> Found:
        rows, scores, labels = best_objects(table, min_score)
        boxes = self.in_pixels(table[rows, :4], rows, placement.canvas)
        # YOLOX scales its labels by the zoom that it asks for, not that of the rounded picture.
        zoom = np.divide(placement.canvas, placement.frame).min()
        return Found(corners_of(boxes) / zoom, scores, labels)


class YoloXDecoded(YoloX):
    """As exported with --decode_in_inference."""

    name = "yolox-decoded"

    @staticmethod
    def evident(boxes: Array, export: Export) -> bool:
        # Other YOLOs give this table in pixels too, but reach a size without an exponential.
        return "Exp" in export.operators and bool(boxes.max() >= _MOST_CELLS_AWAY)

    def in_pixels(self, boxes: Array, rows: Array, canvas: Size) -> Array:
        return boxes
