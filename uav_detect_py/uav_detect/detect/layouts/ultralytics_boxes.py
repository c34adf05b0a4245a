"""Ultralytics with NMS inside, or end to end: rows of corners in pixels, a score and a label."""

from uav_detect.detect.export import Export
from uav_detect.detect.feed import Placement
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.table import (
    Table,
    are_labels,
    from_ultralytics,
    is_detr,
    ultralytics_feed,
)
from uav_detect.detect.reading import Found
from uav_detect.records import Array
from uav_detect.settings import Settings


class UltralyticsBoxes(Table):
    name = "ultralytics-boxes"

    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        self.feed = ultralytics_feed(export)

    @classmethod
    def match_table(cls, table: Array, export: Export) -> Match:
        if table.shape[1] != 6 or not are_labels(table[:, 5]):
            return Match.NO
        return Match.sure_if(from_ultralytics(export) and not is_detr(export))

    def decode_table(self, table: Array, placement: Placement, min_score: float) -> Found:
        rows = table[table[:, 4] >= min_score]
        return Found(placement.from_pixels(rows[:, :4]), rows[:, 4], rows[:, 5])
