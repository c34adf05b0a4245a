"""What a camera does to a picture, and how a rendered thing gets into one."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from uav_detect.frame import Image
from uav_detect.records import Array


def overlay(image: Image, layer: Array, left: int, top: int) -> float:
    """Lays a premultiplied BGRA layer on the image. Returns the contrast of what it covers."""
    region = image[
        max(top, 0) : max(top + len(layer), 0), max(left, 0) : max(left + layer.shape[1], 0)
    ]
    rows, columns = region.shape[:2]
    if not rows or not columns:
        return 0.0
    layer = layer[max(-top, 0) :, max(-left, 0) :][:rows, :columns]
    opacity = cv2.extractChannel(layer, 3)
    behind = cv2.multiply(
        region, cv2.cvtColor(cv2.bitwise_not(opacity), cv2.COLOR_GRAY2BGR), scale=1 / 255
    )
    blended = cv2.add(behind, cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR))
    change = cv2.norm(blended, region, cv2.NORM_L1)
    region[:] = blended
    return change / (3 * cv2.sumElems(opacity)[0] / 255 + 1)


def smear(image: Array, length: float, angle: float) -> Array:
    """Motion blur over `length` pixels, which moves nothing on average."""
    reach = math.ceil(length / 2)
    steps = np.linspace(-length / 2, length / 2, 4 * reach + 1)[:, None]
    taps = np.arange(-reach, reach + 1)
    across = np.maximum(1 - np.abs(taps - steps * math.cos(angle)), 0)
    down = np.maximum(1 - np.abs(taps - steps * math.sin(angle)), 0)
    return cv2.filter2D(image, -1, down.T @ across / len(steps))


@cache
def _grain(side: int) -> Array:
    rng = np.random.default_rng(0)
    grain = rng.standard_normal((side, side, 1), np.float32) + 0.5 * rng.standard_normal(
        (side, side, 3), np.float32
    )
    return np.asarray(np.clip(128 + 24 * grain, 0, 255), np.uint8)


def add_noise(rng: Generator, image: Image, sigma: float) -> Image:
    rows, columns = image.shape[:2]
    y, x = rng.integers(256, size=2)
    grain = _grain(512 * (max(rows, columns) // 256 + 1))[y : y + rows, x : x + columns]
    return cv2.addWeighted(image, 1, grain, sigma / 24, -128 * sigma / 24)
