"""RF-DETR: RT-DETR's boxes and logits, from normalised pixels. Its `labels` are the logits."""

from dataclasses import replace

from uav_detect.detect.export import Export
from uav_detect.detect.feed import IMAGENET
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.rtdetr_logits import RtDetrLogits


class RfDetr(RtDetrLogits):
    name, feed = "rfdetr", replace(IMAGENET, size=(640, 640))

    @classmethod
    def match(cls, export: Export) -> Match:
        if super().match(export) is Match.NO:
            return Match.NO
        return Match.sure_if("dets" in export.trial)
