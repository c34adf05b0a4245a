"""The ONNX model zoo's SSD, from MLPerf's ResNet-34."""

from dataclasses import replace

from uav_detect.detect.export import Export
from uav_detect.detect.feed import IMAGENET, Placement
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.triple import Triple
from uav_detect.records import Array


class ZooSsd(Triple):
    name, feed = "zoo-ssd", replace(IMAGENET, size=(1200, 1200))

    @classmethod
    def match(cls, export: Export) -> Match:
        names = cls.output_names(export)
        if not names or export.trial[names.boxes].ndim != 3:
            return Match.NO
        return Match.sure_if((export.image_name, *names) == ("image", "bboxes", "labels", "scores"))

    def in_frame(self, boxes: Array, placement: Placement) -> Array:
        return placement.from_shares(boxes)
