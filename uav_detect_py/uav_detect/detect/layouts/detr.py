"""DETR: each query's logits share one softmax, whose last class is "no object"."""

from dataclasses import replace

from uav_detect.detect.export import Export
from uav_detect.detect.feed import IMAGENET, Placement
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.rtdetr_logits import RtDetrLogits, output_names
from uav_detect.detect.reading import Found, Outputs, best_classes, corners_of, softmax
from uav_detect.settings import Settings


class Detr(RtDetrLogits):
    name, feed = "detr", replace(IMAGENET, size=(1066, 800))

    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        self.class_count -= 1

    @classmethod
    def match(cls, export: Export) -> Match:
        names = output_names(export)
        if not names or "dets" in names or (logits := export.trial[names[1]][0]).shape[1] < 2:
            return Match.NO
        # Read one by one, these logits would have a trained network sure of many things in noise.
        empty = (logits.argmax(axis=1) == logits.shape[1] - 1) & (logits[:, -1] > 2)
        return Match.sure_if(empty.mean() > 0.8)

    def decode(self, outputs: Outputs, placement: Placement, min_score: float) -> Found:
        rows, scores, labels = best_classes(softmax(outputs[self._logits][0])[:, :-1], min_score)
        corners = placement.from_shares(corners_of(outputs[self._boxes][0, rows]))
        return Found(corners, scores, labels)
