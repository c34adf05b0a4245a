"""The search network's view of a frame: tiles at halving scales, and the peaks in its answers."""

import math
from functools import lru_cache

import cv2
import numpy as np

from uav_detect.detect.crops import CELL, LARGEST_SOUGHT
from uav_detect.detect.scoring import logit
from uav_detect.frame import Window
from uav_detect.records import Array, Box, Observation

_SMALLEST_SOUGHT = 6
_OVERLAP = 32
"""A drone that is wider than this, and so may be cut by a seam, is also seen one level up."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def _spans(length: int, longest: int) -> list[tuple[int, int]]:
    """The starts and the common length of the fewest overlapping spans that cover a length."""
    count = max(math.ceil((length - _OVERLAP) / (longest - _OVERLAP)), 1)
    span = math.ceil((length + (count - 1) * _OVERLAP) / count / CELL) * CELL
    return [(round(i * (length - span) / max(count - 1, 1)), span) for i in range(count)]


@lru_cache(16)
def levels(
    width: int, height: int, tile_width: int, tile_height: int, min_size: int = _SMALLEST_SOUGHT
) -> list[list[Window]]:
    """Tiles that cover the frame at each scale, from `min_size` up to a drone that fills it."""
    found: list[list[Window]] = []
    step = 1 << int(math.log2(min_size / _SMALLEST_SOUGHT))
    while not found or 2 * max(width, height) > LARGEST_SOUGHT * step:
        found.append(
            [
                Window(left * step, top * step, across * step, down * step, across, down)
                for top, down in _spans(math.ceil(height / step), tile_height)
                for left, across in _spans(math.ceil(width / step), tile_width)
            ]
        )
        step *= 2
    return found


def peaks(answer: Array, window: Window, least_score: float) -> list[Observation]:
    """The local maxima of the search network's [5, rows, columns] answer, in source pixels."""
    heat, least = answer[0], logit(least_score)
    if heat.max() < least:
        return []
    zoom = CELL * window.width / window.out_width
    found = []
    rows, columns = ((heat >= least) & (heat == cv2.dilate(heat, _NEIGHBOURS))).nonzero()
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        evidence, dx, dy, log_width, log_height = answer[:, row, column].tolist()
        x, y = window.to_source((column + dx + 0.5) * CELL - 0.5, (row + dy + 0.5) * CELL - 0.5)
        box = Box.around(
            x, y, zoom * math.exp(min(log_width, 2)), zoom * math.exp(min(log_height, 2))
        )
        found.append(Observation(box, 1 / (1 + math.exp(-evidence))))
    return found
