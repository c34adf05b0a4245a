"""The YOLOv5 repository: rows of a centred box in pixels, its objectness, and class scores."""

from uav_detect.detect.export import Export
from uav_detect.detect.feed import Placement
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.table import Table, are_scores, strides_for, ultralytics_feed
from uav_detect.detect.reading import Found, best_objects, corners_of
from uav_detect.records import Array
from uav_detect.settings import Settings

_ANCHORS_PER_CELL = 3


class YoloV5(Table):
    name, nms_iou = "yolov5", 0.45

    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        self.feed = ultralytics_feed(export)
        self.count_classes(self.table_of(export.trial).shape[1] - 5)

    @classmethod
    def ignores(cls, export: Export) -> bool:
        # Older exports, and YOLOv7's, add the raw grids that the table was made from.
        table, *grids = export.trial.values()
        raw = all(x.ndim == 5 for x in grids) and sum(x.size for x in grids) == table.size
        return raw or not grids

    @classmethod
    def match_table(cls, table: Array, export: Export) -> Match:
        rows, columns = table.shape
        if columns < 6 or not are_scores(table[:, 4:]):
            return Match.NO
        named = columns == 5 + len(export.metadata.names) > 6 and "stride" in export.metadata.texts
        return Match.sure_if(named or strides_for(rows / _ANCHORS_PER_CELL, export.trial_size))

    def decode_table(self, table: Array, placement: Placement, min_score: float) -> Found:
        rows, scores, labels = best_objects(table, min_score)
        return Found(placement.from_pixels(corners_of(table[rows])), scores, labels)
