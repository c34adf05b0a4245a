"""Ultralytics' RT-DETR: rows of a centred box in 0..1, then a score and a label.

Older releases give every class's score in place of those two.
"""

from uav_detect.detect.export import Export
from uav_detect.detect.feed import Feed, Placement
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.table import Table, are_labels, are_scores, from_ultralytics, is_detr
from uav_detect.detect.reading import Found, best_classes, corners_of
from uav_detect.records import Array
from uav_detect.settings import Settings


def _labelled(table: Array) -> bool:
    """Two classes' scores make six columns too, but those are not all whole numbers."""
    return table.shape[1] == 6 and are_labels(table[:, 5])


class UltralyticsRtDetr(Table):
    name = "ultralytics-rtdetr"

    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        self.feed = Feed(size=export.metadata.size or (640, 640))
        table = self.table_of(export.trial)
        self._labelled = _labelled(table)
        if not self._labelled:
            self.count_classes(table.shape[1] - 4)

    @classmethod
    def match_table(cls, table: Array, export: Export) -> Match:
        if table.shape[1] < 5 or not are_scores(table[:, :5]):
            return Match.NO
        return Match.sure_if(from_ultralytics(export) and is_detr(export))

    def decode_table(self, table: Array, placement: Placement, min_score: float) -> Found:
        rows, scores, labels = best_classes(table[:, 4 : 5 if self._labelled else None], min_score)
        corners = placement.from_shares(corners_of(table[rows]))
        return Found(corners, scores, table[rows, 5] if self._labelled else labels)
