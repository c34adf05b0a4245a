"""What a stream's next stamp means: the next moment, a straggler, or a bag that has looped."""

from enum import Enum, auto

RESTART_NS = 500_000_000
"""A step back of more than this is a new start and not a late message."""


class Step(Enum):
    FORWARD = auto()
    STALE = auto()
    RESTART = auto()


class Timeline:
    def __init__(self) -> None:
        self.latest_ns: int | None = None

    def step(self, stamp_ns: int) -> Step:
        back = -1 if self.latest_ns is None else self.latest_ns - stamp_ns
        if 0 <= back <= RESTART_NS:
            return Step.STALE
        self.latest_ns = stamp_ns
        return Step.FORWARD if back < 0 else Step.RESTART
