"""YOLOv3 and its tiny form from keras-yolo3, as in the model zoo. It undoes its own letterbox."""

import numpy as np

from uav_detect.detect.export import Export
from uav_detect.detect.feed import Feed, Fit, Placement
from uav_detect.detect.layouts.layout import Layout, Match
from uav_detect.detect.reading import Found, Outputs
from uav_detect.records import Array
from uav_detect.settings import Settings


class YoloV3(Layout):
    """It gives every box, every class's scores, and each (picture, class, box) that NMS kept."""

    name, feed = "yolov3", Feed(Fit.CENTRE, (416, 416), padding=128 / 255)

    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        assert export.size_input
        self._size_type = export.size_input.dtype
        self.class_count = list(export.trial.values())[1].shape[1]

    @classmethod
    def match(cls, export: Export) -> Match:
        if not export.size_input or len(export.trial) != 3:
            return Match.NO
        boxes, scores, kept = export.trial.values()
        if scores.ndim != 3 or boxes.shape != (1, scores.shape[2], 4):
            return Match.NO
        if kept.dtype.kind != "i" or kept.shape[-1:] != (3,):
            return Match.NO
        return Match.sure_if(export.size_input.name.removesuffix(":0") == "image_shape")

    def other_inputs(self, placement: Placement) -> tuple[Array, ...]:
        return (np.array([placement.frame[::-1]], self._size_type),)

    def decode(self, outputs: Outputs, placement: Placement, min_score: float) -> Found:
        boxes, scores, kept = outputs.values()
        _, labels, rows = kept.reshape(-1, 3).T
        scores = scores[0, labels, rows]
        sure = scores >= min_score
        return Found(boxes[0, rows[sure]][:, [1, 0, 3, 2]], scores[sure], labels[sure])
