"""Lessons for detectors that see whole frames: tiles side by side, so that each has many drones."""

from collections.abc import Sequence

import numpy as np

from uav_detect.frame import Window
from uav_detect.learn.pictures import Label, Picture
from uav_detect.learn.teacher import Teacher
from uav_detect.records import Array

_LEAST_SHOWN = 0.4


def drone_sizes(pictures: Sequence[Picture], size: tuple[int, int]) -> Array:
    """Each drone's width and height in the whole frames, once those are stretched to `size`."""
    frames = [x for x in pictures if x.whole and any(label.drone for label in x.labels)]
    return np.array(
        [
            np.multiply(label.box[2:], size) / picture.image.shape[1::-1]
            for picture in frames or pictures
            for label in picture.labels
            if label.drone
        ]
    ).clip(1)


def _shown(picture: Picture) -> list[Label]:
    """The drones, as far as they are inside."""
    inside = [(x, x.box.clipped(*picture.image.shape[1::-1])) for x in picture.labels if x.drone]
    return [Label(box) for label, box in inside if box.area > _LEAST_SHOWN * label.box.area]


def mosaic(teacher: Teacher, sizes: Array, size: tuple[int, int]) -> Picture:
    """Drones of about these sizes."""
    scenes, (width, height) = teacher.scenes, size
    side = round(np.clip(1.7 * np.median(sizes.max(axis=1)), 64, min(size)))
    left, top = scenes.rng.integers(side, size=2).tolist()
    across, down = -(-(left + width) // side), -(-(top + height) // side)
    image, labels = np.empty((down * side, across * side, 3), np.uint8), []
    for y in range(0, down * side, side):
        for x in range(0, across * side, side):
            length = max(scenes.pick(sizes)) * scenes.between(0.85, 1.18)  # type: ignore[arg-type]
            tile = teacher.own_scene(side, length, scenes.chance(0.85))
            image[y : y + side, x : x + side] = tile.image
            labels += [label.mapped(1, 1, x, y) for label in _shown(tile)]
    whole = Picture(image, tuple(labels)).through(Window(left, top, width, height, width, height))
    return Picture(whole.image, tuple(_shown(whole)))


def corners(picture: Picture) -> Array:
    """Left, top, right and bottom, from the picture's corner."""
    edges = [(x.box.left, x.box.top, x.box.right, x.box.bottom) for x in picture.labels]
    return np.array(edges, np.float32).reshape(-1, 4) + 0.5
