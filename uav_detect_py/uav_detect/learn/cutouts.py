"""Real drones, cut out of their labelled pictures, so that they can be shown in other rooms."""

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
_PLAIN_LEVELS = 20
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


def as_sprite(image: Image, drone: bool) -> Picture | None:
    """A premultiplied BGRA image, trimmed and labelled. None if next to nothing is opaque."""
    left, top, width, height = cv2.boundingRect((image[..., 3] > 100).astype(np.uint8))
    if min(width, height) < 8:
        return None
    part = image[top : top + height, left : left + width]
    padded = cv2.copyMakeBorder(part, 2, 2, 2, 2, cv2.BORDER_CONSTANT)
    return Picture(padded, (Label(Box(1.5, 1.5, width, height), drone=drone),))


def _matted(picture: Picture, label: Label) -> Picture | None:
    """Opaque where it differs from the one colour behind it. None if there is no such colour."""
    left, top, width, height = map(round, label.box.clipped(*picture.image.shape[1::-1]))
    image = picture.image[max(top, 0) : top + height, max(left, 0) : left + width].astype(float)
    rim = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    behind = np.median(rim, axis=0)
    if np.quantile(np.abs(rim - behind).max(axis=1), 0.85) > _PLAIN_LEVELS:
        return None
    gap = np.abs(image - behind).max(axis=2, keepdims=True)
    solid = max(0.6 * np.quantile(gap, 0.97), 2 * _PLAIN_LEVELS)
    opacity = np.clip((gap - _PLAIN_LEVELS) / (solid - _PLAIN_LEVELS), 0, 1)
    colours = np.clip(image - (1 - opacity) * behind, 0, 255 * opacity)
    sprite = as_sprite(np.dstack([colours, 255 * opacity]).astype(np.uint8), True)
    return sprite if sprite and sprite.labels[0].box.area > 0.6 * label.box.area else None


def photographed(pictures: Sequence[Picture]) -> list[Picture]:
    """As sprites: the drones that have only a box, and stand in front of sky or a plain wall."""
    drones = [
        (picture, label)
        for picture in pictures
        for label in picture.labels
        if label.drone and not label.appearance and _SMALLEST <= label.box.size <= 220
    ]
    # Neighbouring frames of a clip are nearly alike.
    chosen = [x for i, x in enumerate(drones) if x[0].history is None or i % 6 == 0]
    tried = chosen[:: len(chosen) // _MOST_TRIED + 1]
    found = [x for picture, label in tried if (x := _matted(picture, label))]
    return found if len(found) >= _FEWEST else []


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
