"""YOLO v2 and Tiny YOLO, whose only output is the raw grid."""

import numpy as np

from uav_detect.detect.export import Export
from uav_detect.detect.feed import BYTES, Feed, Placement
from uav_detect.detect.grid import decode_grid
from uav_detect.detect.layouts.layout import Layout, Match
from uav_detect.detect.reading import Found, Outputs
from uav_detect.errors import InputError
from uav_detect.records import Array
from uav_detect.settings import Settings

_STRIDE = 32
_ZOO_TINY, _ZOO_COCO = ("image", "grid", 125), ("input.1", "218", 425)
_ZOO_ANCHORS = {
    _ZOO_TINY: (1.08, 1.19, 3.42, 4.41, 6.63, 11.38, 9.42, 5.11, 16.62, 10.52),
    _ZOO_COCO: (
        *(0.57273, 0.677385, 1.87446, 2.06253, 3.33843, 5.47434),
        *(7.88282, 3.52778, 9.77052, 9.16828),
    ),
}
"""Those of Darknet's yolov2-tiny-voc.cfg and yolov2.cfg, which the model zoo's files leave out."""


def _grid(outputs: Outputs, channels_last: bool) -> Array:
    """Channels first. Keras models keep theirs last, at both ends."""
    grid: Array = next(iter(outputs.values()))[0]
    return grid.transpose(2, 0, 1) if channels_last else grid


def _signature(export: Export) -> tuple[str, str, int]:
    channels = len(_grid(export.trial, export.image.channels_last))
    return export.image_name, next(iter(export.trial)), channels


class YoloV2(Layout):
    name, feed, nms_iou = "yolov2", Feed(size=(416, 416)), 0.45

    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        self._channels_last, signature = export.image.channels_last, _signature(export)
        anchors = settings.anchors or export.metadata.anchors or _ZOO_ANCHORS.get(signature, ())
        channels, count = signature[2], len(anchors) // 2
        fitting = [
            x
            for x in range(1, channels // 6 + 1)
            if channels % x == 0 and len(self.names) in (0, channels // x - 5)
        ]
        if not fitting:
            raise InputError(
                f"its {channels} channels do not fit its {len(self.names)} class names"
            )
        if count not in fitting or len(anchors) % 2 or min(anchors) <= 0:
            raise InputError(
                f"it is a YOLO grid of {channels} channels, and has {len(anchors) or 'no'} numbers "
                f"for anchors; set anchors to the {' or '.join(map(str, fitting))} pairs of width "
                "and height that it was trained with, in cells and above 0"
            )
        self._anchors, self.class_count = np.reshape(anchors, (-1, 2)), channels // count - 5

    @classmethod
    def match(cls, export: Export) -> Match:
        if [x.ndim for x in export.trial.values()] != [4] or export.size_input:
            return Match.NO
        channels, rows, columns = _grid(export.trial, export.image.channels_last).shape
        strides = [x for x in (8, 16, _STRIDE) if (columns * x, rows * x) == export.trial_size]
        if channels < 6 or not strides:
            return Match.NO
        return Match.sure_if(strides == [_STRIDE] and cls.evident(export))

    @staticmethod
    def evident(export: Export) -> bool:
        return _signature(export) != _ZOO_TINY

    def decode(self, outputs: Outputs, placement: Placement, min_score: float) -> Found:
        grid = _grid(outputs, self._channels_last)
        return decode_grid(grid, self._anchors, placement, min_score)


class ZooTinyYoloV2(YoloV2):
    """The model zoo's came through Core ML, so it scales its pixels inside the graph."""

    name, feed = "zoo-tiny-yolov2", Feed(size=(416, 416), divisor=BYTES)

    @staticmethod
    def evident(export: Export) -> bool:
        return _signature(export) == _ZOO_TINY
