"""Procedural backdrops: skies, curtains and clutter."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from uav_detect.frame import Image
from uav_detect.records import Array


def smooth_noise(rng: Generator, width: int, height: int, across: int, down: int) -> Array:
    coarse = rng.standard_normal((down + 1, across + 1), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def _bytes(values: Array) -> Image:
    return np.asarray(np.clip(values, 0, 255), np.uint8)


def sky(rng: Generator, width: int, height: int) -> Image:
    blue = (
        rng.uniform((150, 110, 50), (255, 200, 150)) if rng.random() < 0.6 else rng.uniform(90, 240)
    )
    clouds = sum(smooth_noise(rng, width, height, 2**n, 2**n) / 1.9**n for n in range(1, 7))
    cover = np.clip(clouds * rng.uniform(0, 1.5) + rng.uniform(-0.3, 0.5), 0, 1)[..., None]
    return _bytes((blue * np.ones(3)) * (1 - cover) + rng.uniform(150, 255) * cover)


def curtain(rng: Generator, width: int, height: int) -> Image:
    folds = smooth_noise(rng, width, height, max(int(width / rng.uniform(8, 40)), 1), 1)
    shade = 1 + rng.uniform(0.02, 0.09) * folds + 0.04 * smooth_noise(rng, width, height, 2, 2)
    return _bytes(shade[..., None] * (rng.uniform(170, 230) + rng.uniform(-6, 6, 3)))


def branches(rng: Generator, width: int, height: int) -> Image:
    """Bare or leafy trees against a sky."""
    image = sky(rng, width, height)
    bark, leaf = (rng.uniform(10, 130) + rng.normal(0, 12, (2, 3))).tolist()
    count = int(rng.integers(2, 7))
    tips = rng.uniform((0, height / 2), (width, height), (count, 2))
    angles = rng.normal(-math.pi / 2, 0.7, count)
    for level in range(int(rng.integers(6, 11))):
        lengths = rng.uniform(0.5, 1.5, (len(tips), 1)) * height / 4 * 0.76**level
        ends = tips + lengths * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        twigs = list(np.stack([tips, ends], axis=1).astype(np.int32))
        cv2.polylines(image, twigs, False, bark, max(4 - level, 1), cv2.LINE_AA)
        tips, angles = (
            np.repeat(ends, 2, axis=0),
            np.repeat(angles, 2) + rng.normal(0, 0.5, 2 * len(ends)),
        )
    leaves = (
        tips[:, None] + rng.normal(0, 12, (len(tips), 1, 2)) + rng.normal(0, 3, (len(tips), 4, 2))
    )
    cv2.fillPoly(
        image, list(leaves[: len(tips) * int(rng.integers(2))].astype(np.int32)), leaf, cv2.LINE_AA
    )
    return cv2.GaussianBlur(image, (0, 0), 0.7)


def _thing_colour(rng: Generator) -> list[float]:
    grey = 255 * rng.beta(0.7, 0.7)
    return list(np.clip(grey + rng.normal(0, 70 if rng.random() < 0.3 else 10, 3), 0, 255))


def _outline(rng: Generator, centre: Array, size: float, lean: float) -> Array:
    if rng.random() < 0.6:
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) + rng.normal(0, 0.08, (4, 2))
    else:
        angles = np.linspace(0, 2 * math.pi, 20, endpoint=False)
        corners = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        corners *= 1 + rng.normal(0, 0.25 * (rng.random() < 0.3), (20, 1))
    angle = rng.uniform(0, math.pi) if rng.random() < 0.35 else lean + rng.integers(2) * math.pi / 2
    cos, sin = math.cos(angle), math.sin(angle)
    turned = corners * (size, size * rng.uniform(0.08, 1)) @ ((cos, sin), (-sin, cos))
    return np.asarray(turned + centre, np.int32)


def clutter(rng: Generator, width: int, height: int, photos: Sequence[Image] = ()) -> Image:
    """Overlapping shapes of every size, with cables and print, some cut out of photos."""
    image = np.full((height, width, 3), _thing_colour(rng), np.uint8)
    lean = rng.normal(0, 0.15)
    count = int(width * height / rng.uniform(1200, 5000))
    for size in np.sort(6 / rng.uniform(0.002, 1, count) ** 0.6)[::-1]:
        centre, colour, kind = rng.uniform(0, (width, height)), _thing_colour(rng), rng.random()
        outline = _outline(rng, centre, size, lean)
        if kind < 0.12:
            path = centre + np.cumsum(np.cumsum(rng.normal(0, 4, (14, 2)), axis=0), axis=0)
            thickness = int(rng.integers(1, 5))
            cv2.polylines(image, [path.astype(np.int32)], False, colour, thickness, cv2.LINE_AA)
        elif kind < 0.18:
            word = "".join(map(chr, rng.integers(48, 122, 6)))
            font, origin = int(rng.integers(8)), outline[0].tolist()
            cv2.putText(image, word, origin, font, min(size / 25, 2), colour, 2, cv2.LINE_AA)
        elif kind < 0.26:
            cv2.polylines(image, [outline], True, colour, int(rng.integers(1, 6)), cv2.LINE_AA)
        elif kind < 0.6 and photos:
            _fill_from(rng, image, outline, photos[int(rng.integers(len(photos)))])
        else:
            cv2.fillPoly(image, [outline], colour, cv2.LINE_AA)
    shade = (
        1
        + 0.12 * smooth_noise(rng, width, height, 6, 6)
        + 0.03 * smooth_noise(rng, width, height, 60, 60)
    )
    return cv2.GaussianBlur(_bytes(image * shade[..., None]), (0, 0), rng.uniform(0.4, 1.0))


def _fill_from(rng: Generator, image: Image, outline: Array, photo: Image) -> None:
    left, top, width, height = cv2.boundingRect(np.maximum(outline, 0))
    region = image[
        top : top + min(height, photo.shape[0]), left : left + min(width, photo.shape[1])
    ]
    rows, columns = region.shape[:2]
    if rows and columns:
        y, x = rng.integers(photo.shape[0] - rows + 1), rng.integers(photo.shape[1] - columns + 1)
        mask = np.zeros((rows, columns), np.uint8)
        cv2.fillPoly(mask, [outline - (left, top)], (1,))
        cv2.copyTo(photo[y : y + rows, x : x + columns], mask, region)
