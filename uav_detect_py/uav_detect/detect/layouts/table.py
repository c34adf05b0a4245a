"""The family of layouts whose only output is one table. Several share the shape [1, N, 6]."""

import math
from abc import abstractmethod

import numpy as np

from uav_detect.detect.export import Export
from uav_detect.detect.feed import Feed, Fit, Placement, Size
from uav_detect.detect.layouts.layout import Layout, Match
from uav_detect.detect.reading import Found, Outputs
from uav_detect.errors import InputError
from uav_detect.records import Array

_PYRAMIDS = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32))


def grid_of(size: Size, stride: int) -> Size:
    return math.ceil(size[0] / stride), math.ceil(size[1] / stride)


def strides_for(cells: float, size: Size) -> tuple[int, ...]:
    """Those of the usual feature pyramid that has this many cells, if one has."""
    fitting = (x for x in _PYRAMIDS if cells == sum(math.prod(grid_of(size, s)) for s in x))
    return next(fitting, ())


def are_scores(values: Array) -> bool:
    return not ((values < -0.01) | (values > 1.01)).any()


def are_labels(values: Array) -> bool:
    return bool((values == np.round(values)).all())


def from_ultralytics(export: Export) -> bool:
    """From the package of that name. The YOLOv5 repository writes none of these."""
    return bool(export.metadata.texts.keys() & {"task", "head", "end2end"})


def is_detr(export: Export) -> bool:
    """Older exports name no head, but only a DETR samples its features on a grid."""
    texts = export.metadata.texts
    if "head" in texts:
        return "detr" in texts["head"].lower()
    return "GridSample" in export.operators or "detr" in texts.get("description", "").lower()


def ultralytics_feed(export: Export) -> Feed:
    size, stride = export.metadata.size or (640, 640), export.metadata.stride
    return Feed(Fit.CENTRE, size, stride=stride, rounding=round, padding=114 / 255)


class Table(Layout):
    @staticmethod
    def table_of(outputs: Outputs) -> Array:
        table: Array = next(iter(outputs.values()))[0]
        return table

    @classmethod
    def match(cls, export: Export) -> Match:
        forms = [(x.ndim, x.shape[:1], x.dtype.kind) for x in export.trial.values()]
        if forms[:1] != [(3, (1,), "f")] or export.size_input or not cls.ignores(export):
            return Match.NO
        return cls.match_table(cls.table_of(export.trial), export)

    @classmethod
    def ignores(cls, export: Export) -> bool:
        """Whether any outputs after the first add nothing to it."""
        return len(export.trial) == 1

    @classmethod
    @abstractmethod
    def match_table(cls, table: Array, export: Export) -> Match: ...

    def count_classes(self, count: int) -> None:
        """Columns beyond the named classes would be masks or key points, and not scores."""
        if self.names and len(self.names) != count:
            raise InputError(
                f"it names {len(self.names)} classes, but as {self.name} it has {count}; it is "
                "not a plain detector, or layout is wrong"
            )
        self.class_count = count

    def decode(self, outputs: Outputs, placement: Placement, min_score: float) -> Found:
        return self.decode_table(self.table_of(outputs), placement, min_score)

    @abstractmethod
    def decode_table(self, table: Array, placement: Placement, min_score: float) -> Found: ...
