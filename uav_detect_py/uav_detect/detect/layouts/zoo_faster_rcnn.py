"""The ONNX model zoo's Faster R-CNN, from maskrcnn-benchmark."""

from uav_detect.detect.export import Export
from uav_detect.detect.feed import BYTES, Feed, Fit, Placement
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.triple import Triple
from uav_detect.records import Array

_MEAN = (102.9801, 115.9465, 122.7717)


class ZooFasterRcnn(Triple):
    name = "zoo-faster-rcnn"
    feed = Feed(Fit.CORNER, short_side=800, stride=32, bgr=True, mean=_MEAN, divisor=BYTES)

    @classmethod
    def match(cls, export: Export) -> Match:
        names = cls.output_names(export)
        if not names or export.image.batched:
            return Match.NO
        return Match.sure_if(names == ("6379", "6381", "6383"))

    def in_frame(self, boxes: Array, placement: Placement) -> Array:
        return placement.from_pixels(boxes)
