"""A lab's drone, cut out of its labelled pictures, so that it can be shown in other rooms."""

from collections.abc import Sequence

import cv2
import numpy as np

from uav_detect.frame import Image, Window
from uav_detect.learn.pictures import Label, Picture
from uav_detect.records import Array, Box

_SMALLEST = 40
_MOST_TRIED = 900
_FEWEST = 10
"""Fewer would be learnt by heart, and are likely to be flukes."""
_LEAST_SPAN = 0.6
_MOST_CONFUSED = 0.12
"""The share of its surroundings that may have the drone's colours."""


def _confusion(image: Image, drone: Array, around: Array) -> float:
    """How far the two regions' colour histograms overlap."""
    first, second = (
        cv2.calcHist([image], [0, 1, 2], x.astype(np.uint8), [12] * 3, [0, 256] * 3) / x.sum()
        for x in (drone, around)
    )
    return float(np.minimum(first, second).sum())


def _cutout(picture: Picture, label: Label) -> tuple[Picture, float] | None:
    """With the share of its box's width that it spans. None unless it stands clear."""
    margin = 0.08 * label.box.size
    left, top, width, height = map(
        round, Box.around(*label.box.centre, *np.add(label.box[2:], 2 * margin))
    )
    rows, columns = picture.image.shape[:2]
    if min(left, top, columns - left - width, rows - top - height) < 0:
        return None
    window = Window(left, top, width, height, width, height)
    image, label = picture.through(window).image.copy(), label.through(window)
    box, mask = label.box, np.full((height, width), cv2.GC_BGD, np.uint8)
    mask[round(box.top) : round(box.bottom) + 1, round(box.left) : round(box.right) + 1] = (
        cv2.GC_PR_FGD
    )
    around = mask == cv2.GC_BGD
    cv2.grabCut(
        image, mask, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 3, cv2.GC_INIT_WITH_MASK
    )
    drone = mask == cv2.GC_PR_FGD
    found = Box(*cv2.boundingRect(drone.astype(np.uint8)))
    whole = found.width > _LEAST_SPAN * box.width and found.height > 0.7 * box.height
    if not whole or _confusion(image, drone, around) > _MOST_CONFUSED:
        return None
    # The rim is a blend with the old background, so it takes its colour from further in.
    core = cv2.erode(drone.astype(np.float32), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    weight = (core + 0.02 * drone)[..., None]
    spread = cv2.GaussianBlur(np.dstack([image * weight, weight]), (5, 5), 1.0)
    colours = np.where(core[..., None], image, spread[..., :3] / (spread[..., 3:] + 1e-6))
    opacity = cv2.GaussianBlur(drone.astype(np.float32), (3, 3), 0.55)[..., None]
    pixels = np.dstack([colours * opacity, 255 * opacity]).astype(np.uint8)
    return Picture(pixels, (label,)), found.width / box.width


def cutouts(pictures: Sequence[Picture]) -> list[Picture]:
    """As sprites: premultiplied BGRA, with one label. Only `label`'s boxes are tight enough."""
    drones = [
        (picture, label)
        for picture in pictures
        for label in picture.labels
        if label.appearance and _SMALLEST <= label.box.size <= 170
    ]
    tried = drones[:: len(drones) // _MOST_TRIED + 1]
    found = [x for picture, label in tried if (x := _cutout(picture, label))]
    # Guards span the whole box, but spinning propellers are too faint to be cut out.
    usual = min(float(np.quantile([span for _, span in found] or [1], 0.7)), 1)
    whole = [sprite for sprite, span in found if span > 0.95 * usual]
    return whole if len(whole) >= _FEWEST else []
