"""A camera frame, seen only through windows, so that its pixels may live in another process."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from uav_detect.records import Box

type Image = NDArray[Any]
"""Rows x columns x 3 bytes, in blue, green, red order."""

OUTSIDE = (128, 128, 128)
"""The colour of whatever part of a window lies beyond the frame."""


class Window(NamedTuple):
    """A rectangle of whole source pixels, and the size that it is resampled to."""

    left: int
    top: int
    width: int
    height: int
    out_width: int
    out_height: int

    def to_source(self, x: float, y: float) -> tuple[float, float]:
        """The source position of a position in the resampled crop."""
        return (
            self.left + (x + 0.5) * self.width / self.out_width - 0.5,
            self.top + (y + 0.5) * self.height / self.out_height - 0.5,
        )


def size_of(image: Image) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


def cut(image: Image, window: Window) -> Image:
    """The window's pixels. The cost follows the size of the result, not of the source."""
    left, top, width, height, out_width, out_height = window
    crop = image[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    rows, columns = crop.shape[:2]
    if rows == 0 or columns == 0:
        return np.full((out_height, out_width, 3), OUTSIDE, np.uint8)
    if (rows, columns) != (height, width):
        above, before, step = max(-top, 0), max(-left, 0), width // out_width
        whole_steps = (width, height) == (step * out_width, step * out_height)
        if whole_steps and 1 < step <= min(rows, columns) and not (above % step or before % step):
            # Shrunk before it is padded, or a coarse tile would copy the whole frame.
            across, down = columns // step, rows // step
            inside = cut(crop, Window(0, 0, across * step, down * step, across, down))
            size = (out_width, out_height)
            return cut(inside, Window(-before // step, -above // step, *size, *size))
        below, after = height - rows - above, width - columns - before
        crop = cv2.copyMakeBorder(
            crop, above, below, before, after, cv2.BORDER_CONSTANT, value=OUTSIDE
        )
    if width > 2 * out_width:
        # One linear step past 2x would skip most pixels, and thin arms with them.
        crop = cv2.resize(crop, (2 * out_width, 2 * out_height))
    if crop.shape[:2] != (out_height, out_width):
        crop = cv2.resize(crop, (out_width, out_height))
    return crop


@dataclass(frozen=True)
class Frame:
    """One image of a stream."""

    stamp_ns: int
    width: int
    height: int

    def crop(self, windows: Sequence[Window]) -> list[Image]:
        raise NotImplementedError

    def shows(self, box: Box) -> bool:
        """Whether enough of the box is inside for it to be a sighting."""
        return box.clipped(self.width, self.height).area > 0.25 * box.area

    def whole(self) -> Image:
        return self.crop([Window(0, 0, self.width, self.height, self.width, self.height)])[0]


@dataclass(frozen=True)
class ImageFrame(Frame):
    """A frame whose pixels are in this process."""

    image: Image

    @classmethod
    def of(cls, image: Image, stamp_ns: int = 0) -> "ImageFrame":
        return cls(stamp_ns, *size_of(image), image)

    def crop(self, windows: Sequence[Window]) -> list[Image]:
        return [cut(self.image, window) for window in windows]
