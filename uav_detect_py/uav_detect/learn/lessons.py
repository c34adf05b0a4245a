"""Scenes turned into the inputs and wanted outputs of the two networks."""

import math
from typing import NamedTuple

import numpy as np

from uav_detect.detect import crops
from uav_detect.detect.crops import CELL, CROP_HEIGHT, CROP_WIDTH, NOMINAL
from uav_detect.frame import Image
from uav_detect.learn.pictures import Label, Picture
from uav_detect.records import Array, Box


class Lesson(NamedTuple):
    image: Image
    wanted: Array
    """Laid out like the network's output, with NaN wherever any answer will do."""


def search_lesson(picture: Picture) -> Lesson:
    rows, columns = picture.image.shape[:2]
    wanted = np.full((crops.SEARCH_OUTPUTS, rows // CELL, columns // CELL), np.nan, np.float32)
    wanted[0] = 0
    down, across = np.indices(wanted.shape[1:])
    for label in picture.labels:
        if label.drone is False:
            continue
        box = label.box
        x, y = ((value + 0.5) / CELL - 0.5 for value in box.centre)
        dx, dy = x - across, y - down
        reach_x, reach_y = max(box.width / 4 / CELL, 0.8), max(box.height / 4 / CELL, 0.8)
        near = (np.abs(dx) < reach_x) & (np.abs(dy) < reach_y)
        wanted[0, near & (wanted[0] == 0)] = np.nan
        if label.drone and box.size <= crops.LARGEST_SOUGHT:
            wanted[0, (np.abs(dx) <= 0.5) & (np.abs(dy) <= 0.5)] = 1
            wanted[1, near], wanted[2, near] = dx[near], dy[near]
            wanted[3, near] = math.log(max(box.width, 2) / CELL)
            wanted[4, near] = math.log(max(box.height, 2) / CELL)
    return Lesson(picture.image, wanted)


def follow_lesson(picture: Picture, guess: Box) -> Lesson:
    """The crop on a guess. It should find a drone that is roughly there and roughly that size."""
    crop = picture.through(crops.window_around(guess))
    wanted = np.full(crops.SPREADS.start, np.nan, np.float32)
    wanted[crops.LOGIT] = 0
    middle_x, middle_y = (CROP_WIDTH - 1) / 2, (CROP_HEIGHT - 1) / 2

    def offset(label: Label) -> float:
        x, y = label.box.centre
        return max(abs(x - middle_x) / CROP_WIDTH, abs(y - middle_y) / CROP_HEIGHT / 1.2)

    label = min((x for x in crop.labels if x.drone is not False), key=offset, default=None)
    if label and offset(label) < 0.55 and label.box.width < 2.2 * CROP_WIDTH:
        box, look = label.box, label.appearance
        wanted[crops.LOGIT] = np.nan
        if (
            label.drone
            and offset(label) < 0.32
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
    return Lesson(crops.levelled(crop.image), wanted)
