"""Proposals that were looked at closely not long ago, so that furniture is not, in every frame."""

from collections import deque

from uav_detect.records import Observation

_MEMORY_NS, _HURRIED_NS = 10**9, 2 * 10**8
_SMALLEST = 16
"""A speck's score flickers, so it always gets another look."""
_CHANGED = 1.5
"""With a score this many times as high, something else may have come to the same place."""


class Dismissals:
    def __init__(self) -> None:
        self._recent: deque[tuple[int, Observation]] = deque(maxlen=64)

    def add(self, proposals: list[Observation], stamp_ns: int, hurried: bool) -> None:
        until_ns = stamp_ns + (_HURRIED_NS if hurried else _MEMORY_NS)
        self._recent.extend((until_ns, x) for x in proposals if x.box.size >= _SMALLEST)

    def covers(self, proposal: Observation, stamp_ns: int) -> bool:
        while self._recent and stamp_ns > self._recent[0][0]:
            self._recent.popleft()
        return any(
            proposal.score < _CHANGED * x.score and proposal.box.iou(x.box) > 0.5
            for _, x in self._recent
        )
