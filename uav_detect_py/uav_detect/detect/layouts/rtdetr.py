"""RT-DETR and D-FINE from their authors' exporters, which scale boxes to a size given to them."""

import numpy as np

from uav_detect.detect.export import Export
from uav_detect.detect.feed import Feed, Placement
from uav_detect.detect.layouts.layout import Match
from uav_detect.detect.layouts.triple import Names, Triple, triple_of
from uav_detect.records import Array
from uav_detect.settings import Settings


class RtDetr(Triple):
    """Both are trained on stretched pictures, though D-FINE's ONNX demo letterboxes."""

    name, feed = "rtdetr", Feed(size=(640, 640))

    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        assert export.size_input
        self._size_type = export.size_input.dtype

    @classmethod
    def output_names(cls, export: Export) -> Names | None:
        return triple_of(export, sized=True)

    @classmethod
    def match(cls, export: Export) -> Match:
        if not export.size_input or not cls.output_names(export):
            return Match.NO
        return Match.sure_if(export.size_input.name == "orig_target_sizes")

    def other_inputs(self, placement: Placement) -> tuple[Array, ...]:
        return (np.array([placement.frame], self._size_type),)

    def in_frame(self, boxes: Array, placement: Placement) -> Array:
        return boxes
