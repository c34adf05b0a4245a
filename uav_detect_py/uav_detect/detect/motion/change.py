"""How one frame differs from its past: as an input of the networks, as evidence, as proposals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from uav_detect.frame import Image, Window
from uav_detect.records import Array, Box

NOW, RECENT, BACKGROUND = range(3)
"""The channels of a *history*: small grey pictures, aligned to the present frame."""
LEAST_CHANGE = 9
"""In grey levels."""
MOST_EVIDENCE = 2.0
_BLIND_SHARE = 0.1
"""With this share of the frame changed, a change says nothing."""
_PARALLAX_SHARE = 0.025
_PLAIN_CONTRAST, _SMALL_STEPS, _DARK = 0.3, 4, 50
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_DIFFERENCES = np.array([(1, -1, 0, 128), (1, 0, -1, 128)], np.float32)
_COMPANDED = np.round(128 + 29 * np.arcsinh((np.arange(256) - 128) / 4)).astype(np.uint8)
"""Fine steps for a dark drone in front of a dark wall. Never 0, which stands for unknown."""


def history_in(history: Image, spans: tuple[float, float], window: Window) -> Image:
    """The window's part of a history that `spans` this width and height of the source."""
    (x, y), (rows, columns) = window.to_source(0, 0), history.shape[:2]
    across, down = columns / spans[0], rows / spans[1]
    to_history = (
        (across * window.width / window.out_width, 0, (x + 0.5) * across - 0.5),
        (0, down * window.height / window.out_height, (y + 0.5) * down - 0.5),
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(history, np.array(to_history), window[4:], flags=flags)


def with_change(image: Image, window: Window, change: "Change | None") -> Image:
    """A network's input: the window's image with a fourth channel, which is 0 without a past.

    Its even columns are the difference from the recent frame, and its odd ones from the background.
    """
    both = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
    if change is None:
        return cv2.insertChannel(np.zeros(image.shape[:2], np.uint8), both, 3)
    rows, columns = change.history.shape[:2]
    narrow = window._replace(out_width=window.out_width // 2)
    history = history_in(change.history, (columns * change.step, rows * change.step), narrow)
    differences = cv2.transform(history, _DIFFERENCES).reshape(image.shape[:2])
    return cv2.insertChannel(cv2.LUT(differences, _COMPANDED), both, 3)


def difference(now: Image, background: Image, camera_moves: bool) -> Image:
    """A moving camera's background is aligned only to a pixel, so any neighbour's level will do."""
    if not camera_moves:
        return cv2.absdiff(now, background)
    return cv2.max(
        cv2.subtract(now, cv2.dilate(background, _NEIGHBOURS)),
        cv2.subtract(cv2.erode(background, _NEIGHBOURS), now),
    )


def region_of(box: Box, step: float, margin: float = 0.0) -> tuple[slice, slice]:
    """The rows and columns of a history that a box touches."""
    left, top, width, height = box
    left, top = left + 0.5 - margin, top + 0.5 - margin
    right, bottom = left + width + 2 * margin, top + height + 2 * margin
    return (
        slice(max(int(top / step), 0), max(math.ceil(bottom / step), 0)),
        slice(max(int(left / step), 0), max(math.ceil(right / step), 0)),
    )


def is_plain(grey: Image, step: float, box: Box) -> bool:
    """Whether the edges round the box are faint, against those in it: sky, a wall or a carpet."""
    rows, columns = region_of(box, step, 0.6 * box.size + 4 * step)
    if not grey[rows, columns].size:
        return False
    edges = cv2.morphologyEx(grey[rows, columns], cv2.MORPH_GRADIENT, _NEIGHBOURS)
    box = box._replace(left=box.left - columns.start * step, top=box.top - rows.start * step)
    inside = edges[region_of(box, step, 0.1 * box.size + step)]
    ring = edges.size - inside.size
    faint = _PLAIN_CONTRAST * float(inside.max(initial=0))
    if box.size < _SMALL_STEPS * step:
        # Shrunk to a pixel or two, it has hardly any edges of its own to go by.
        faint = max(faint, LEAST_CHANGE)
        if cv2.mean(grey[rows, columns])[0] < _DARK:
            return False  # The dark hides clutter, and is full of glints.
    inside[:] = 0
    return bool(np.count_nonzero(edges > faint) < 0.04 * ring)


@dataclass(frozen=True)
class Change:
    """Boxes and windows are in source pixels."""

    history: Image
    step: float
    changed: Image
    """Not 0 where the history's present differs from its background."""
    share: float
    """Of the frame that has changed."""
    camera_motion: Array | None = None
    """The homography from the last frame to this one. None at rest."""

    @property
    def blind(self) -> bool:
        return self.share > _BLIND_SHARE

    @property
    def travels(self) -> bool:
        """Whether near things may seem to move, by parallax."""
        return self.blind or (self.camera_motion is not None and self.share > _PARALLAX_SHARE)

    def touches(self, box: Box, ignored: Sequence[Box]) -> bool:
        """Whether anything has changed in the box, apart from in and round the ignored ones."""
        changed = self.changed.copy()
        for other in ignored:
            changed[region_of(other, self.step, other.size)] = 0
        return bool(changed[region_of(box, self.step)].any())

    def share_in(self, box: Box) -> float:
        inside = self.changed[region_of(box, self.step)]
        return np.count_nonzero(inside) / max(inside.size, 1)

    def evidence(self, box: Box) -> float:
        """The log of how much more has changed in the box than round it.

        Round a person's hand, a shadow's edge or a near thing in parallax, much changes too.
        """
        inside = self.changed[region_of(box, self.step)]
        around = self.changed[region_of(box, self.step, box.size / 2 + self.step)]
        count = np.count_nonzero(inside)
        ring = (np.count_nonzero(around) - count) / max(around.size - inside.size, 1)
        ratio = (count / max(inside.size, 1) + 0.02) / (ring + 0.02)
        return min(max(math.log(ratio), -MOST_EVIDENCE), MOST_EVIDENCE)

    def blobs(self, most: int) -> list[Box]:
        """The largest changed patches that have about a drone's shape."""
        if self.blind or not self.share:
            return []
        joined = cv2.dilate(self.changed, _NEIGHBOURS)
        outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        patches = [
            (width * height, left + 1, top + 1, width - 2, height - 2)
            for left, top, width, height in map(cv2.boundingRect, outlines)
            if width * height > 9 and 2 < height < 2 * width and 2 < width < 8 * height
        ]
        step = self.step
        return [
            Box(left * step - 0.5, top * step - 0.5, width * step, height * step)
            for _, left, top, width, height in sorted(patches, reverse=True)[:most]
        ]
