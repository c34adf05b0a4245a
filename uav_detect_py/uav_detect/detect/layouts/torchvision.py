"""torchvision's detectors, which resize, normalise and suppress inside the graph."""

from uav_detect.detect.export import Export
from uav_detect.detect.feed import Placement
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.triple import Triple
from uav_detect.detect.layouts.zoo_faster_rcnn import ZooFasterRcnn
from uav_detect.records import Array


class Torchvision(Triple):
    name = "torchvision"

    @classmethod
    def match(cls, export: Export) -> Match:
        if not (names := cls.output_names(export)):
            return Match.NO
        # Its names are whatever the user typed, but its outputs never have a batch axis.
        unbatched = export.trial[names.boxes].ndim == 2
        return Match.sure_if(unbatched and ZooFasterRcnn.match(export) is not Match.SURE)

    def in_frame(self, boxes: Array, placement: Placement) -> Array:
        return placement.from_pixels(boxes)
