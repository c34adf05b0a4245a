"""YOLOv7 with `--grid --end2end`: rows of a picture's index, corners, a label and a score."""

from uav_detect.detect.export import Export
from uav_detect.detect.feed import Placement
from uav_detect.detect.layouts.layout import Layout, Match
from uav_detect.detect.layouts.table import are_labels, are_scores, ultralytics_feed
from uav_detect.detect.reading import Found, Outputs
from uav_detect.settings import Settings


class YoloV7Boxes(Layout):
    name = "yolov7-boxes"

    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        self.feed = ultralytics_feed(export)

    @classmethod
    def match(cls, export: Export) -> Match:
        if [x.shape[1:] for x in export.trial.values()] != [(7,)] or export.size_input:
            return Match.NO
        (rows,) = export.trial.values()
        fits = not rows[:, 0].any() and are_labels(rows[:, 5]) and are_scores(rows[:, 6])
        # The trial may have given no rows, and other exporters put the score before the label.
        return Match.sure_if("output" in export.trial) if fits else Match.NO

    def decode(self, outputs: Outputs, placement: Placement, min_score: float) -> Found:
        (table,) = outputs.values()
        rows = table[table[:, 6] >= min_score]
        return Found(placement.from_pixels(rows[:, 1:5]), rows[:, 6], rows[:, 5])
