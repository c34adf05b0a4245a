"""Invented pasts for training scenes, like those that the motion cue finds in real footage."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from uav_detect.detect.motion.change import BACKGROUND, NOW, RECENT
from uav_detect.frame import Image
from uav_detect.records import Array, Box
from uav_detect.simulate.backdrops import smooth_noise
from uav_detect.simulate.imaging import add_noise

STEP = 2
"""A scene's history is kept at this many of its pixels to one, however blurred it is."""


def _between(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _direction(rng: Generator) -> Array:
    angle = rng.uniform(0, 2 * math.pi)
    return np.array([math.cos(angle), 0.7 * math.sin(angle)])


def _shifted(image: Image, shift: Array, linear: Array | float = 0.0) -> Image:
    """`linear` is added to the identity, about the middle."""
    turn = np.zeros((2, 2)) + linear
    matrix = np.column_stack([np.eye(2) + turn, shift - turn @ image.shape[1::-1] / 2])
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _stir(rng: Generator, now: Image, planes: list[Image], box: Box, whole: bool) -> None:
    """Makes all that is in the box have moved, or only its darker or brighter things."""
    left, top, width, height = map(round, box.clipped(*now.shape[::-1]))
    region = np.s_[max(top, 0) : top + height, max(left, 0) : left + width]
    if min(now[region].shape) < 3:
        return
    kind = cv2.THRESH_OTSU | (cv2.THRESH_BINARY_INV if rng.random() < 0.6 else cv2.THRESH_BINARY)
    thing = cv2.threshold(now[region], 0, 255, kind)[1]
    shift = _direction(rng) * _between(rng, 0.01, 0.15) * box.size
    for plane, lag in zip(planes, (1, _between(rng, 0.5, 4)), strict=True):
        mask = np.ones_like(thing) if whole else cv2.max(thing, _shifted(thing, shift * lag))
        plane[region] = cv2.copyTo(_shifted(now[region], shift * lag), mask, plane[region].copy())


def _travel(rng: Generator, now: Image) -> list[Image]:
    """The past, aligned imperfectly: dark and bright things are given different depths."""
    error, skew = _direction(rng) * _between(rng, 0.05, 2), rng.normal(0, 0.004, (2, 2))
    near = (cv2.blur(now, (5, 5)) < rng.choice(now.ravel())).astype(np.uint8)
    parallax = _direction(rng) * _between(rng, 0.3, 5) * (rng.random() < 0.6)

    def seen(lag: float) -> Image:
        far = _shifted(now, error * lag + 0.3, skew * lag)
        if not parallax.any():
            return far
        return cv2.copyTo(_shifted(now, parallax * lag), _shifted(near, parallax * lag), far)

    recent = seen(1)
    background = cv2.addWeighted(recent, 0.5, seen(_between(rng, 0.5, 4)), 0.5, 0)
    return [recent, cv2.GaussianBlur(background, (5, 5), _between(rng, 0.3, 1.3))]


def invented(rng: Generator, image: Image, blur: float, moved: list[Box]) -> Image:
    """A history whose pixels seem `blur` of the image's wide. What is in `moved` has moved."""
    rows, columns = image.shape[:2]
    size = (max(round(columns / blur), 4), max(round(rows / blur), 4))
    now = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), size, interpolation=cv2.INTER_AREA)
    travels = rng.random() < 0.5
    planes = _travel(rng, now) if travels else [now.copy(), now.copy()]
    for box in moved:
        around = Box.around(*box.centre, 1.3 * box.width, box.height + 0.3 * box.width)
        _stir(rng, now, planes, Box(*np.divide(around, blur)), True)
    while rng.random() < 0.55:
        width = size[0] * _between(rng, 0.06, 0.6)
        x, y = rng.uniform(0, size)
        box = Box.around(x, y, width, width * _between(rng, 0.3, 2))
        _stir(rng, now, planes, box, rng.random() < 0.3)
    if rng.random() < 0.4:
        # Shadows and lamps.
        light = smooth_noise(rng, *size, *rng.integers(1, 9, 2)) * _between(rng, 0.01, 0.12)
        for index, share in enumerate((rng.random() ** 2, 1)):
            planes[index] = cv2.multiply(planes[index], 1 + share * light, dtype=cv2.CV_8U)
    history = cv2.merge([cv2.GaussianBlur(now, (3, 3), 0) if travels else now, *planes])
    history = add_noise(rng, history, _between(rng, 0.3, 5))
    return cv2.resize(history, (columns // STEP, rows // STEP))


def add_ghost(rng: Generator, history: Image, layer: Image, blur: float) -> None:
    """Where a thing was when the background was taken, and is no more."""
    haunted = history.copy()
    left, top = rng.integers(STEP * len(history), size=2).tolist()
    add_thing(rng, haunted, layer, (left, top), blur, 0.0)
    since = RECENT if rng.random() < 0.4 else BACKGROUND
    history[..., since:] = haunted[..., since:]


def _lay(plane: Image, layer: Image, matrix: Array, opacity: float) -> None:
    """`layer` is premultiplied grey and opacity, and `matrix` takes it into the plane."""
    corners = matrix @ np.array([(0, 0, 1), (*layer.shape[1::-1], 1)]).T
    left, top = np.maximum(corners.min(axis=1) - 4, 0).astype(int)
    right, bottom = np.maximum(corners.max(axis=1) + 5, 0).astype(int)
    region = plane[top:bottom, left:right]
    if region.size:
        moved = matrix - ((0, 0, left), (0, 0, top))
        drawn = cv2.warpAffine(layer, moved, region.shape[::-1]) * np.float32(opacity)
        region[:] = np.minimum(region * (1 - drawn[..., 1] / 255) + drawn[..., 0] + 0.5, 255)


def add_thing(
    rng: Generator,
    history: Image,
    layer: Image,
    corner: tuple[int, int],
    blur: float,
    pace: float,
) -> None:
    """Draws a premultiplied BGRA layer into a history, as having moved `pace` of its length."""
    rows, columns = layer.shape[:2]
    size = (max(round(columns / blur), 1), max(round(rows / blur), 1))
    grey = cv2.merge([cv2.cvtColor(layer, cv2.COLOR_BGRA2GRAY), layer[..., 3]])
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    zoom = np.divide((columns, rows), size) / STEP
    origin = np.divide(corner, STEP) + zoom / 2 - 0.5
    step = _direction(rng) * pace * max(rows, columns) / STEP

    def lay(channel: int, lag: float, opacity: float = 1.0) -> None:
        tilt = rng.normal(0, min(pace, 0.04)) * min(lag, 1)
        linear = np.array([(1, -tilt), (tilt, 1)]) * zoom
        shift = origin + (np.diag(zoom) - linear) @ size / 2
        shift += lag * (step + rng.normal(0, 0.2, 2) * np.abs(step).max())
        _lay(history[..., channel], small, np.column_stack([linear, shift]), opacity)

    lay(NOW, 0)
    lay(RECENT, 1)
    kind = rng.random()
    if not pace:
        lay(BACKGROUND, 0)
    elif kind < 0.25:
        # It was there when the background was first taken.
        lay(BACKGROUND, _between(rng, 0.7, 6), rng.uniform(0.6, 1))
    elif kind < 0.8:
        trail = _between(rng, 0.03, 0.45)
        for lag in (1, 2, rng.uniform(3, 6)):
            lay(BACKGROUND, lag, trail)
