"""Scenes turned into the inputs and wanted outputs of the two networks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from uav_detect.detect import crops
from uav_detect.detect.crops import CELL, CROP_HEIGHT, CROP_WIDTH, NOMINAL
from uav_detect.detect.motion.change import Change, with_change
from uav_detect.frame import Image, Window, cut
from uav_detect.learn.pictures import Label, Picture
from uav_detect.records import Array, Box

_SEARCH_SIDE = 160


class Lesson(NamedTuple):
    image: Image
    wanted: Array
    """Laid out like the network's output, with NaN wherever any answer will do."""


def stacked(lessons: Sequence[Lesson]) -> tuple[Tensor, Tensor]:
    images, wanted = (torch.from_numpy(np.stack(column)) for column in zip(*lessons, strict=True))
    return images, wanted


def search_lessons(
    rng: Generator, scene: Picture, change: Change | None, boxes: Sequence[Box]
) -> list[Lesson]:
    """A tile that holds one of the boxes, and perhaps one from the pyramid's next level."""
    side, span = len(scene.image), _SEARCH_SIDE
    centre = boxes[int(rng.integers(len(boxes)))].centre
    left, top = np.clip(centre - rng.uniform(0.15, 0.85, 2) * span, -8, side + 8 - span).astype(int)
    windows = [Window(int(left), int(top), span, span, span, span)]
    if side >= 2 * span and rng.random() < 0.7:
        left, top = rng.integers(side - 2 * span + 1, size=2).tolist()
        windows.append(Window(left, top, 2 * span, 2 * span, span, span))
    return [_search_lesson(scene, change, window) for window in windows]


def _search_lesson(scene: Picture, change: Change | None, window: Window) -> Lesson:
    cells = window.out_width // CELL
    wanted = np.full((crops.SEARCH_OUTPUTS, cells, cells), np.nan, np.float32)
    wanted[0] = 0
    down, across = np.indices(wanted.shape[1:])
    for label in scene.labels_in(window):
        if label.drone is False:
            continue
        box = label.box
        x, y = ((value + 0.5) / CELL - 0.5 for value in box.centre)
        dx, dy = x - across, y - down
        reach_x, reach_y = max(box.width / 4 / CELL, 0.8), max(box.height / 4 / CELL, 0.8)
        near = (np.abs(dx) < reach_x) & (np.abs(dy) < reach_y)
        wanted[0, near & (wanted[0] == 0)] = np.nan
        # Shrunk to a few pixels in clutter, a drone is left to the finer level.
        shrunk = window.width > window.out_width and box.size < 14
        if label.drone and box.size <= crops.LARGEST_SOUGHT and not shrunk:
            wanted[0, (np.abs(dx) <= 0.5) & (np.abs(dy) <= 0.5)] = 1
            wanted[1, near], wanted[2, near] = dx[near], dy[near]
            wanted[3, near] = math.log(max(box.width, 2) / CELL)
            wanted[4, near] = math.log(max(box.height, 2) / CELL)
    return Lesson(with_change(cut(scene.image, window), window, change), wanted)


def follow_lesson(scene: Picture, change: Change | None, guess: Box) -> Lesson:
    """The crop on a guess. It should find a drone that is roughly there and roughly that size."""
    window = crops.window_around(guess)
    wanted = np.full(crops.SPREADS.start, np.nan, np.float32)
    wanted[crops.LOGIT] = 0
    middle_x, middle_y = (CROP_WIDTH - 1) / 2, (CROP_HEIGHT - 1) / 2

    def offset(label: Label) -> float:
        x, y = label.box.centre
        return max(abs(x - middle_x) / CROP_WIDTH, abs(y - middle_y) / CROP_HEIGHT / 1.2)

    label = min(
        (x for x in scene.labels_in(window) if x.drone is not False), key=offset, default=None
    )
    if label and offset(label) < 0.55 and label.box.width < 2.2 * CROP_WIDTH:
        box, look = label.box, label.appearance
        wanted[crops.LOGIT] = np.nan
        if (
            label.drone
            and offset(label) < 0.32
            and (box.size > 0.2 * CROP_WIDTH or window.height < 2 * crops.SMALLEST_WINDOW)
            and box.width < 1.3 * CROP_WIDTH
            and box.height < 1.6 * CROP_HEIGHT
        ):
            wanted[crops.LOGIT] = 1
            wanted[crops.BOX_CENTRE] = (
                (box.centre[0] - middle_x) / NOMINAL,
                (box.centre[1] - middle_y) / NOMINAL,
            )
            wanted[crops.BOX_WIDTH] = math.log(max(box.width, 2) / NOMINAL)
            wanted[crops.BOX_HEIGHT] = math.log(max(box.height, 2) / NOMINAL)
            if look:
                wanted[crops.CENTRE] = (look.x - middle_x) / NOMINAL, (look.y - middle_y) / NOMINAL
                wanted[crops.SCALE] = math.log(look.scale / NOMINAL)
                wanted[crops.UP] = look.up_x, look.up_y, look.up_z
                wanted[crops.YAW] = math.cos(4 * look.yaw), math.sin(4 * look.yaw)
    return Lesson(with_change(crops.levelled(cut(scene.image, window)), window, change), wanted)
