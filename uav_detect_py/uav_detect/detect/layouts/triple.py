"""The family of layouts that give finished boxes, labels and scores as three outputs."""

from abc import abstractmethod
from typing import NamedTuple

from uav_detect.detect.export import Export
from uav_detect.detect.feed import Placement
from uav_detect.detect.layouts.layout import Layout
from uav_detect.detect.reading import Found, Outputs
from uav_detect.records import Array
from uav_detect.settings import Settings


class Names(NamedTuple):
    boxes: str
    labels: str
    scores: str


def triple_of(export: Export, sized: bool) -> Names | None:
    """Their order and names vary, so they are told apart by shape and type."""
    outputs = export.trial
    whole = [name for name, x in outputs.items() if x.dtype.kind in "iu"]
    if len(outputs) != 3 or len(whole) != 1 or bool(export.size_input) != sized:
        return None
    scores, boxes = sorted(outputs.keys() - whole, key=lambda name: outputs[name].ndim)
    shape = outputs[whole[0]].shape
    fits = outputs[scores].shape == shape and outputs[boxes].shape == (*shape, 4)
    return Names(boxes, whole[0], scores) if fits and shape and shape[:-1] in ((), (1,)) else None


class Triple(Layout):
    def __init__(self, export: Export, settings: Settings) -> None:
        super().__init__(export, settings)
        self._outputs = self.output_names(export)

    @classmethod
    def output_names(cls, export: Export) -> Names | None:
        return triple_of(export, sized=False)

    @abstractmethod
    def in_frame(self, boxes: Array, placement: Placement) -> Array: ...

    def decode(self, outputs: Outputs, placement: Placement, min_score: float) -> Found:
        assert self._outputs
        boxes, labels, scores = (outputs[name] for name in self._outputs)
        sure = scores >= min_score
        return Found(self.in_frame(boxes[sure], placement), scores[sure], labels[sure])
