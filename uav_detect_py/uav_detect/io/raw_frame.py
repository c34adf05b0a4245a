"""A frame that stays in the camera's own encoding, and converts only what is asked of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2

from uav_detect.frame import Frame, Image, Window, cut

_PIXEL_BY_PIXEL = (cv2.COLOR_RGB2BGR, cv2.COLOR_BGRA2BGR, cv2.COLOR_RGBA2BGR, cv2.COLOR_GRAY2BGR)
"""These only move bytes, so they give the same after resampling as before."""
_MARGIN = 2
"""Bayer and YUYV pixels need their neighbours, and must be cut at even places."""


@dataclass(frozen=True)
class RawFrame(Frame):
    pixels: Image
    conversion: int

    def crop(self, windows: Sequence[Window]) -> list[Image]:
        costly = sum(x.width * x.height for x in windows) > self.width * self.height
        if costly and self.conversion not in _PIXEL_BY_PIXEL:
            return [cut(self._converted, window) for window in windows]
        return [self._crop(window) for window in windows]

    @cached_property
    def _converted(self) -> Image:
        return cv2.cvtColor(self.pixels, self.conversion)

    def _crop(self, window: Window) -> Image:
        right, bottom = window.left + window.width, window.top + window.height
        if min(right, bottom, self.width - window.left, self.height - window.top) <= 0:
            return cut(self.pixels, window)  # It is all outside.
        if self.conversion in _PIXEL_BY_PIXEL:
            return cv2.cvtColor(cut(self.pixels, window), self.conversion)
        left, top = (max(x - _MARGIN, 0) & ~1 for x in (window.left, window.top))
        part = self.pixels[top : (bottom + _MARGIN + 1) & ~1, left : (right + _MARGIN + 1) & ~1]
        moved = window._replace(left=window.left - left, top=window.top - top)
        return cut(cv2.cvtColor(part, self.conversion), moved)
