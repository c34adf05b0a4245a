"""Ultralytics' raw head, from v8 on: a column of a centred box and class scores for each cell."""

from uav_detect.detect.export import Export
from uav_detect.detect.feed import Placement
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.table import (
    Table,
    are_scores,
    from_ultralytics,
    strides_for,
    ultralytics_feed,
)
from uav_detect.detect.reading import Found, best_classes, corners_of
from uav_detect.records import Array
from uav_detect.settings import Settings


class Ultralytics(Table):
    name, nms_iou = "ultralytics", 0.7

    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        self.feed = ultralytics_feed(export)
        self.count_classes(len(self.table_of(export.trial)) - 4)

    @classmethod
    def ignores(cls, export: Export) -> bool:
        # YOLOv9 may add the raw grids that the table was made from. Masks would have other cells.
        table, *grids = export.trial.values()
        cells = [x.shape[2] * x.shape[3] for x in grids if x.ndim == 4]
        return not grids or (len(cells) == len(grids) > 1 and sum(cells) == table.shape[2])

    @classmethod
    def match_table(cls, table: Array, export: Export) -> Match:
        if len(table) < 5 or not are_scores(table[4:]):
            return Match.NO
        cells = table.shape[1]
        named = from_ultralytics(export) and len(table) == 4 + len(export.metadata.names)
        return Match.sure_if((named and cells != 6) or strides_for(cells, export.trial_size))

    def decode_table(self, table: Array, placement: Placement, min_score: float) -> Found:
        cells, scores, labels = best_classes(table[4:].T, min_score)
        return Found(placement.from_pixels(corners_of(table[:4, cells].T)), scores, labels)
