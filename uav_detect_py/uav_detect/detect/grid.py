"""YOLO v2's raw grid: for each anchor, channels of x, y, width, height, objectness and classes."""

import numpy as np

from uav_detect.detect.feed import Placement
from uav_detect.detect.reading import Found, best_classes, corners_of, logit, sigmoid, softmax
from uav_detect.records import Array


def decode_grid(grid: Array, anchors: Array, placement: Placement, min_score: float) -> Found:
    """`grid` is channels x rows x columns, and `anchors` are rows of width and height in cells."""
    _, down, across = grid.shape
    grid = grid.reshape(len(anchors), -1, down, across)
    anchor, y, x = np.nonzero(grid[:, 4] >= logit(min_score))
    table = grid[anchor, :, y, x]
    rows, scores, labels = best_classes(sigmoid(table[:, 4:5]) * softmax(table[:, 5:]), min_score)
    centres = np.column_stack([x, y]) + sigmoid(table[:, :2])
    cells = np.hstack([centres, anchors[anchor] * np.exp(table[:, 2:4])])[rows]
    return Found(placement.from_shares(corners_of(cells) / ((across, down) * 2)), scores, labels)
