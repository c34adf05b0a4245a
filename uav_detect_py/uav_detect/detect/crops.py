"""What the drone model is shown and what it answers. Training and inference both go by this."""

import math

import cv2
import numpy as np

from uav_detect.frame import Image, Window
from uav_detect.records import Appearance, Box, Observation

FORMAT = "2"
"""The version of this contract, kept in each model's metadata."""
CHANNELS = 4
"""Of the search and follow networks' inputs: blue, green, red, and what has changed."""

CELL = 16
"""The search network answers once for each square of this many pixels."""
SEARCH_OUTPUTS = 5
"""A logit; the box centre's offset from the cell's, in cells; log width and height, in cells."""
LARGEST_SOUGHT = 80
"""Wider drones are left to the next level of the pyramid."""

CROP_WIDTH, CROP_HEIGHT = 128, 64
"""The follow network's input. Drones are mostly seen from the side, and are then wide and low."""
NOMINAL = 90
"""A drone's width in its crop, unless it is tall, and the unit of the follow network's lengths."""
TALLEST = 46
SMALLEST_WINDOW = 26
"""In height. More zoom would show no more detail, and a small drone would leave the window."""

# The follow network's outputs: offsets from the crop's centre and logs of lengths, in NOMINAL.
LOGIT = 0
BOX_CENTRE = slice(1, 3)
BOX_WIDTH = slice(3, 4)
BOX_HEIGHT = slice(4, 5)
CENTRE = slice(5, 7)
SCALE = slice(7, 8)
UP = slice(8, 11)
YAW = slice(11, 13)
"""The cosine and sine of four times the yaw."""
GROUPS = (BOX_CENTRE, BOX_WIDTH, BOX_HEIGHT, CENTRE, SCALE, UP, YAW)
SPREADS = slice(13, 13 + len(GROUPS))
"""The log of each group's expected absolute error."""
_SIGMA_PER_ERROR = math.sqrt(math.pi / 2)
"""A normal error's standard deviation over its mean size, which is what the network gives."""

JUDGE_WIDTH, JUDGE_HEIGHT = 128, 96
"""The input of the judge, an optional third network, which gives one logit."""


def _centred(box: Box, height: int, out_width: int, out_height: int) -> Window:
    width, (x, y) = height * out_width // out_height, box.centre
    left, top = round(x - (width - 1) / 2), round(y - (height - 1) / 2)
    return Window(left, top, width, height, out_width, out_height)


def window_around(box: Box) -> Window:
    """The follow network's window on a drone that is thought to be in this box."""
    height = round(CROP_HEIGHT * max(box.width / NOMINAL, box.height / TALLEST))
    return _centred(box, max(height, SMALLEST_WINDOW), CROP_WIDTH, CROP_HEIGHT)


def judged_window(box: Box) -> Window:
    """The judge's window on a box that the follow network gave."""
    height = round(max(0.95 * box.width, 1.2 * box.height, SMALLEST_WINDOW))
    return _centred(box, height, JUDGE_WIDTH, JUDGE_HEIGHT)


def levelled(crop: Image) -> Image:
    """The crop with its mean colour taken out and its contrast raised, as far as clips nothing."""
    blue, green, red, _ = cv2.mean(crop)
    darkest, brightest, _, _ = cv2.minMaxLoc(cv2.extractChannel(crop, 1))
    gain = 160 / (max(brightest - green, green - darkest) + 30)
    levels = [
        (gain, 0, 0, 128 - gain * blue),
        (0, gain, 0, 128 - gain * green),
        (0, 0, gain, 128 - gain * red),
    ]
    return cv2.transform(crop, np.array(levels))


def read_answer(row: list[float], window: Window) -> Observation:
    """The follow network's outputs on this window, in source pixels."""
    unit = NOMINAL * window.width / CROP_WIDTH
    x, y = window.left + (window.width - 1) / 2, window.top + (window.height - 1) / 2
    (dx, dy), (centre_dx, centre_dy) = row[BOX_CENTRE], row[CENTRE]
    width, height, scale = (
        unit * math.exp(min(max(row[part.start], -4), 1)) for part in (BOX_WIDTH, BOX_HEIGHT, SCALE)
    )
    _, width_sigma, _, centre_sigma, scale_sigma, up_sigma, yaw_sigma = (
        _SIGMA_PER_ERROR * math.exp(min(spread, 2)) for spread in row[SPREADS]
    )
    up, (cos, sin) = row[UP], row[YAW]
    length = math.hypot(*up) + 1e-9
    look = Appearance(
        x + centre_dx * unit,
        y + centre_dy * unit,
        scale,
        up[0] / length,
        up[1] / length,
        up[2] / length,
        math.atan2(sin, cos) / 4,
        centre_sigma * unit,
        scale_sigma,
        up_sigma,
        min(yaw_sigma / (math.hypot(cos, sin) + 1e-9), math.pi / math.sqrt(3)) / 4,
    )
    score = 1 / (1 + math.exp(-max(row[LOGIT], -30)))
    box = Box.around(x + dx * unit, y + dy * unit, width, height)
    return Observation(box, score, appearance=look, box_sigma=width_sigma)
