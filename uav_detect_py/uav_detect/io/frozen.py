"""Telling a camera that repeats its last picture from a scene in which nothing moves."""

from collections import deque
from typing import Any

import cv2
import numpy as np

from uav_detect.frame import Frame, Image, Window
from uav_detect.records import Array

_JUMP = 1.6
"""After one copy the scene has moved twice as far as in a frame; after a rest, no further."""


def same(a: Image, b: Image) -> bool:
    middle = len(a) // 2
    return a.shape == b.shape and np.array_equal(a[middle], b[middle]) and np.array_equal(a, b)


def all_changed(a: Array, b: Array) -> bool:
    """As a sensor's noise or a moving camera does it, neither of which stops dead."""
    return a.shape == b.shape and bool(np.mean(a != b) > 0.5)


def _motion(a: Image | None, b: Image | None) -> float:
    """Blurred so far that it grows with the distance moved, and noise hardly counts."""
    if a is None or b is None or a.shape != b.shape:
        return 0.0
    small = cv2.resize(a.astype(np.float32) - b, (64, 36), interpolation=cv2.INTER_AREA)
    return float(np.abs(cv2.GaussianBlur(small, (0, 0), 2)).max())


def froze(before: Image | None, held: Image, after: Image | None, later: Image | None) -> bool:
    """Whether the scene went on while `held` was repeated. The others are the pictures round it."""
    if after is None:
        return before is not None and all_changed(before, held)
    if before is None and (later is None or not all_changed(after, later)):
        return False
    return _motion(held, after) > _JUMP * max(_motion(before, held), _motion(after, later))


class LiveFreeze:
    """With no later picture to go by, a copy is frozen where those before it all differed."""

    def __init__(self) -> None:
        self._changes: deque[bool] = deque([False], maxlen=3)
        self._data: Array = np.empty(0, np.uint8)
        self._sample = self._data

    def frozen(self, data: Any, frame: Frame) -> bool:
        """`data` is the picture as it came."""
        strips = [Window(0, frame.height * n // 4, frame.width, 2, frame.width, 2) for n in (1, 3)]
        sample = np.concatenate(frame.crop(strips))
        data = np.frombuffer(data, np.uint8)
        if np.array_equal(sample, self._sample) and np.array_equal(data, self._data):
            return all(self._changes)
        self._changes.append(all_changed(sample, self._sample))
        self._data, self._sample = data, sample
        return False
