"""The TensorFlow Object Detection API, 1 and 2, through tf2onnx. It resizes inside the graph."""

from uav_detect.detect.export import Export
from uav_detect.detect.feed import BYTES, Feed, Placement
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.triple import Names, Triple
from uav_detect.records import Array


class TensorFlow(Triple):
    """Rows past `num_detections` have a score of 0, so that output is not needed."""

    name, feed = "tensorflow", Feed(divisor=BYTES)

    @classmethod
    def output_names(cls, export: Export) -> Names | None:
        for end in ("", ":0"):
            names = Names(*(f"detection_{x}{end}" for x in ("boxes", "classes", "scores")))
            if export.trial.keys() >= set(names):
                boxes, labels, scores = (export.trial[name].shape for name in names)
                return names if labels == scores and boxes == (*scores, 4) else None
        return None

    @classmethod
    def match(cls, export: Export) -> Match:
        return Match.SURE if cls.output_names(export) and not export.size_input else Match.NO

    def in_frame(self, boxes: Array, placement: Placement) -> Array:
        return placement.from_shares(boxes[:, [1, 0, 3, 2]])
