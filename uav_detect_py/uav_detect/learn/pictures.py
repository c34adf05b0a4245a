"""A picture with its labels, and the ways to move both together."""

import math
from dataclasses import dataclass, replace

import cv2

from uav_detect.detect.motion.change import history_in
from uav_detect.frame import Image, Window, cut, size_of
from uav_detect.records import Appearance, Box


@dataclass(frozen=True, slots=True)
class Label:
    box: Box
    appearance: Appearance | None = None
    """Its yaw is NaN where the airframe has none to speak of."""
    drone: bool | None = True
    """False for a look-alike; None for a region that is neither taught nor punished."""

    def mapped(self, zoom_x: float, zoom_y: float, shift_x: float, shift_y: float) -> "Label":
        """After x becomes x * zoom_x + shift_x, and so for y. A negative zoom_x mirrors."""
        x, y = self.box.centre
        width, height = self.box.width * abs(zoom_x), self.box.height * zoom_y
        box = Box.around(x * zoom_x + shift_x, y * zoom_y + shift_y, width, height)
        look = self.appearance
        if look:
            mirror = math.copysign(1, zoom_x)
            look = Appearance(
                look.x * zoom_x + shift_x,
                look.y * zoom_y + shift_y,
                look.scale * abs(zoom_x),
                look.up_x * mirror,
                look.up_y,
                look.up_z,
                look.yaw * mirror,
            )
        return Label(box, look, self.drone)

    def through(self, window: Window) -> "Label":
        zoom_x, zoom_y = window.out_width / window.width, window.out_height / window.height
        shift_x, shift_y = (0.5 - window.left) * zoom_x - 0.5, (0.5 - window.top) * zoom_y - 0.5
        return self.mapped(zoom_x, zoom_y, shift_x, shift_y)


@dataclass(frozen=True, slots=True)
class Picture:
    """Every drone in the image has a label."""

    image: Image
    labels: tuple[Label, ...] = ()
    whole: bool = False
    """Whether this is all of a camera's frame."""
    history: Image | None = None
    """What the motion cue knew of the same area, at a lower resolution."""
    weight: float = 1.0
    """How often it is drawn, against other pictures."""

    def labels_in(self, window: Window) -> tuple[Label, ...]:
        inside = Box(window.left - 0.5, window.top - 0.5, window.width, window.height)
        return tuple(x.through(window) for x in self.labels if x.box.intersection(inside).area)

    def through(self, window: Window) -> "Picture":
        history = self.history
        if history is not None:
            half = Window(*window[:4], window.out_width // 2 or 1, window.out_height // 2 or 1)
            history = history_in(history, size_of(self.image), half)
        return Picture(cut(self.image, window), self.labels_in(window), history=history)

    def mirrored(self) -> "Picture":
        last = self.image.shape[1] - 1
        labels = tuple(label.mapped(-1, 1, last, 0) for label in self.labels)
        history = None if self.history is None else cv2.flip(self.history, 1)
        return Picture(cv2.flip(self.image, 1), labels, history=history)


def patches(picture: Picture) -> list[Picture]:
    """The surroundings of each labelled thing, which take far less room than the picture."""
    rows, columns = picture.image.shape[:2]
    found = []
    for label in picture.labels:
        side, (x, y) = max(round(label.box.size * 3), 208), label.box.centre
        width, height = min(side, columns), min(side, rows)
        left = min(max(round(x - width / 2), 0), columns - width)
        top = min(max(round(y - height / 2), 0), rows - height)
        zoom = min(200 / label.box.size, 1.0)
        patch = picture.through(
            Window(left, top, width, height, round(width * zoom), round(height * zoom))
        )
        found.append(replace(patch, image=patch.image.copy()))
    return found
