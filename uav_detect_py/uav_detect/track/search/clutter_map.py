"""Proposals that were looked at closely not long ago, so that furniture is not, in every frame."""

from collections import deque

from uav_detect.records import Observation

_MEMORY_NS, _HURRIED_NS = 2 * 10**9, 2 * 10**8
_CHANGED = 1.5
"""With a score this many times as high, something else may have come to the same place."""


class ClutterMap:
    def __init__(self) -> None:
        self._recent: deque[tuple[int, Observation]] = deque(maxlen=96)

    def add(self, proposals: list[Observation], stamp_ns: int, hurried: bool) -> None:
        until_ns = stamp_ns + (_HURRIED_NS if hurried else _MEMORY_NS)
        self._recent.extend((until_ns, x) for x in proposals)

    def covers(self, proposal: Observation, stamp_ns: int) -> bool:
        while self._recent and stamp_ns > self._recent[0][0]:
            self._recent.popleft()
        box, least = proposal.box, proposal.score / _CHANGED
        return any(
            x.score > least and stamp_ns <= until_ns and box.iou(x.box) > 0.4
            for until_ns, x in reversed(self._recent)
        )
