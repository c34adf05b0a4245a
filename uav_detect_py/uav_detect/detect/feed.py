"""A frame as the tensor that someone else's network was trained on, and its boxes back again."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

import cv2
import numpy as np

from uav_detect.errors import InputError
from uav_detect.frame import Image, size_of
from uav_detect.records import Array

type Size = tuple[int, int]
"""Width and height."""

_LARGEST_SIDE = 8192


def checked_size(numbers: tuple[float, ...], what: str) -> Size | None:
    if not numbers:
        return None
    if len(numbers) != 2 or not all(1 <= x <= _LARGEST_SIDE and x == int(x) for x in numbers):
        shown = ", ".join(f"{x:g}" for x in numbers[:4])
        raise InputError(f"{what} is {shown}; it must be two whole numbers up to {_LARGEST_SIDE}")
    return int(numbers[0]), int(numbers[1])


class ImageInput(NamedTuple):
    """The tensor that a network takes."""

    dtype: np.dtype[Any]
    size: Size | None
    """None where any will do."""
    channels: int = 3
    channels_last: bool = False
    batched: bool = True

    def shape(self, size: Size) -> tuple[int, ...]:
        axes = (*size[::-1], self.channels) if self.channels_last else (self.channels, *size[::-1])
        return (1, *axes) if self.batched else axes


class Fit(Enum):
    STRETCH = "stretched"
    CENTRE = "letterboxed"
    CORNER = "letterboxed at the top left"


class Placement(NamedTuple):
    """Where a frame lies on a network's input, the canvas.

    Corners are rows of left, top, right, bottom. As for every exporter, 0 is the picture's edge.
    """

    frame: Size
    canvas: Size
    offset: tuple[int, int]
    scaled: Size

    def from_pixels(self, corners: Array) -> Array:
        """Corners on the canvas, as corners in the frame."""
        zoom = self.frame[0] / self.scaled[0], self.frame[1] / self.scaled[1]
        moved: Array = (corners - np.array(self.offset * 2)) * np.array(zoom * 2)
        return moved

    def from_shares(self, corners: Array) -> Array:
        """The same, of corners that run from 0 to 1 across the canvas."""
        return self.from_pixels(corners * np.array(self.canvas * 2))


@dataclass(frozen=True)
class Feed:
    """An exporter's way to prepare a picture. A byte becomes (byte - mean) / divisor."""

    fit: Fit = Fit.STRETCH
    size: Size | None = None
    """For a network of no fixed size. With neither this nor `short_side`, the frame's own."""
    short_side: int = 0
    stride: int = 0
    """Where given, such a network's letterbox is only as large as the next multiple of this."""
    rounding: Callable[[float], int] = int
    padding: float = 0.0
    """As the network sees it."""
    bgr: bool = False
    mean: tuple[float, ...] = (0.0,) * 3
    divisor: tuple[float, ...] = (255.0,) * 3

    def place(self, frame: Size) -> Placement:
        canvas = self.size or frame
        if self.fit is Fit.STRETCH:
            return Placement(frame, canvas, (0, 0), canvas)
        zoom = min(canvas[0] / frame[0], canvas[1] / frame[1])
        if self.short_side and not self.size:
            zoom = min(self.short_side / min(frame), _LARGEST_SIDE / max(frame))
        width, height = (max(self.rounding(side * zoom), 1) for side in frame)
        if step := self.stride:
            canvas = math.ceil(width / step) * step, math.ceil(height / step) * step
        centred = (canvas[0] - width) // 2, (canvas[1] - height) // 2
        return Placement(
            frame, canvas, centred if self.fit is Fit.CENTRE else (0, 0), (width, height)
        )


BYTES = (1.0,) * 3
"""The divisor that leaves pixels at 0 to 255."""
IMAGENET = Feed(mean=(123.675, 116.28, 103.53), divisor=(58.395, 57.12, 57.375))


class Feeder:
    """Fills one kept tensor. Fresh ones would cost more in page faults than in arithmetic."""

    def __init__(self, feed: Feed, taken: ImageInput) -> None:
        self._feed, self._taken = feed, taken
        if taken.dtype == np.uint8 and feed.divisor != BYTES:
            raise InputError("its input is uint8, but its layout's pixels are fractions")
        # A table does the scaling and the change of type in one pass, and is exact.
        values = (np.arange(256) - np.array(feed.mean)[:, None]) / np.array(feed.divisor)[:, None]
        # OpenCV copies table entries without reading them, but refuses some types.
        self._bits = np.dtype(f"i{taken.dtype.itemsize}")
        self._tables = values.astype(taken.dtype).view(self._bits)
        self._lay_out((64, 64))

    def describe(self) -> str:
        feed, taken = self._feed, self._taken
        size = f"{feed.size[0]}x{feed.size[1]}" if feed.size else "the frame's size"
        if feed.short_side and not feed.size:
            size = f"a short side of {feed.short_side}"
        colours = "grey" if taken.channels == 1 else "BGR" if feed.bgr else "RGB"
        values = "normalised" if any(feed.mean) else f"0..{255 / feed.divisor[0]:g}"
        return f"{colours} {values} {taken.dtype}, {feed.fit.value} to {size}"

    def _lay_out(self, frame: Size) -> None:
        self._placement = placement = self._feed.place(frame)
        (left, top), (width, height) = placement.offset, placement.scaled
        taken = self._taken
        self._tensor = np.full(taken.shape(placement.canvas), self._feed.padding, taken.dtype)
        canvas = self._tensor.view(self._bits).reshape(self._tensor.shape[-3:])
        rows, columns = slice(top, top + height), slice(left, left + width)
        self._inside = canvas[rows, columns] if taken.channels_last else canvas[:, rows, columns]
        self._scaled = np.empty((height, width, 3), np.uint8)
        self._planes = [np.empty((height, width), np.uint8) for _ in range(taken.channels)]

    def fill(self, image: Image) -> tuple[Array, Placement]:
        """The tensor is good until the next call."""
        if size_of(image) != self._placement.frame:
            self._lay_out(size_of(image))
        if self._placement.scaled != self._placement.frame:
            # One linear step at any zoom, as the exporters do; `Frame.crop` would take two.
            image = cv2.resize(image, self._placement.scaled, self._scaled)
        if self._taken.channels_last:
            self._fill_pixels(image)
        else:
            self._fill_planes(image)
        return self._tensor, self._placement

    def _fill_pixels(self, image: Image) -> None:
        if not self._feed.bgr:
            if self._taken.dtype == np.uint8:
                cv2.cvtColor(image, cv2.COLOR_BGR2RGB, self._inside.view(np.uint8))
                return
            image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB, self._scaled)
        cv2.LUT(image, self._tables.T[None], self._inside)

    def _fill_planes(self, image: Image) -> None:
        if self._taken.channels == 1:
            cv2.cvtColor(image, cv2.COLOR_BGR2GRAY, self._planes[0])
        else:
            cv2.split(image, self._planes if self._feed.bgr else self._planes[::-1])
        for plane, table, inside in zip(self._planes, self._tables, self._inside, strict=False):
            cv2.LUT(plane, table, inside)
