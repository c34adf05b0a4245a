"""The [region] and [yolo] sections, which turn raw grids into boxes."""

from dataclasses import dataclass

import numpy as np

from uav_detect.detect.external.darknet.cfg import Section
from uav_detect.detect.external.darknet.graph import Tensor
from uav_detect.detect.feed import Feed, Fit, Placement
from uav_detect.detect.grid import decode_grid
from uav_detect.detect.reading import (
    Found,
    Outputs,
    Reading,
    best_objects,
    corners_of,
    logit,
    sigmoid,
)
from uav_detect.errors import InputError
from uav_detect.records import Array


@dataclass(frozen=True)
class _Region:
    anchors: Array
    """Rows of width and height, in cells."""

    def decode(self, grid: Array, placement: Placement, min_score: float) -> Found:
        return decode_grid(grid, self.anchors, placement, min_score)


@dataclass(frozen=True)
class _Yolo:
    anchors: Array
    """Rows of width and height, in the input's pixels."""
    scale_x_y: float
    """Stretches a centre's range round the middle of its cell."""
    new_coords: bool
    """Scaled-YOLOv4's form: the layer before applies the sigmoid, and a size is (2 t)^2 anchors."""

    def decode(self, grid: Array, placement: Placement, min_score: float) -> Found:
        _, down, across = grid.shape
        grid = grid.reshape(len(self.anchors), -1, down, across)
        anchor, y, x = np.nonzero(
            grid[:, 4] >= (min_score if self.new_coords else logit(min_score))
        )
        raw = grid[anchor, :, y, x]
        table = raw if self.new_coords else sigmoid(raw)
        rows, scores, labels = best_objects(table, min_score)
        cells = np.column_stack([x, y]) + 0.5 + (table[:, :2] - 0.5) * self.scale_x_y
        centres = cells / (across, down) * placement.canvas
        growth = (2 * raw[:, 2:4]) ** 2 if self.new_coords else np.exp(raw[:, 2:4])
        boxes = np.hstack([centres, self.anchors[anchor] * growth])[rows]
        return Found(placement.from_pixels(corners_of(boxes)), scores, labels)


def _head(section: Section, grid: Tensor) -> _Region | _Yolo:
    count, sides = section.integer("num"), section.numbers("anchors")
    if len(sides) != 2 * count:
        raise section.bad_option("anchors", f"num={count} needs {2 * count} numbers")
    anchors = np.reshape(sides, (count, 2))
    head: _Region | _Yolo
    if section.kind == "region":
        section.refuse_unless(tree="", coords="4", background="0")
        if not section.flag("softmax"):
            raise section.bad_option("softmax", "only softmax=1 is supported")
        head = _Region(anchors)
    else:
        if "mask" in section.options:
            anchors = anchors[section.indices("mask", range(count))]
        head = _Yolo(anchors, section.number("scale_x_y", 1), section.flag("new_coords"))
    if grid.channels != (needed := len(anchors) * (5 + section.integer("classes"))):
        raise section.bad_option(
            "classes",
            f"that needs filters={needed} in the layer before it, which has {grid.channels}",
        )
    return head


class Heads(Reading):
    name, nms_iou = "darknet", 0.45

    def __init__(self, net: Section, grids: list[tuple[Section, Tensor]], names: list[str]) -> None:
        self._heads = {grid.name: _head(section, grid) for section, grid in grids}
        self.class_count, *others = sorted({section.integer("classes") for section, _ in grids})
        if others:
            raise InputError(f"its heads differ in their classes: {self.class_count}, {others[0]}")
        if names and len(names) != self.class_count:
            raise InputError(
                f"the .names lists {len(names)} classes and the .cfg {self.class_count}"
            )
        self.names = dict(enumerate(names))
        if net.options.get("letter_box") == "1":
            self.feed = Feed(Fit.CENTRE, padding=0.5)

    def decode(self, outputs: Outputs, placement: Placement, min_score: float) -> Found:
        found = [
            head.decode(outputs[name][0], placement, min_score)
            for name, head in self._heads.items()
        ]
        return Found(*map(np.concatenate, zip(*found, strict=True)))
