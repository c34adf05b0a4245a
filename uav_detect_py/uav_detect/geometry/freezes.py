"""When a body's pose is stale: some drivers repeat a hidden body's last pose, with new stamps.

A simulated body that stands still repeats too. But it slows down first, or moves on from where it
stood, while a hidden one stops dead and turns up elsewhere.
"""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

type Span = tuple[int, int]
"""The stamps of the last fresh pose and of the next. What lies between is stale."""

_LEAST_SPEED, _LEAST_JUMP = 0.05, 0.005
_KEPT_SPEED = 0.6
"""Steady braking to rest makes the last step a third of the one before, at the most."""
_FOREVER_NS = 2**63 - 1


@dataclass(slots=True)
class _Run:
    """One pose, and all its exact repeats."""

    pose: Sequence[float]
    first_ns: int
    last_ns: int

    def distance(self, other: "_Run") -> float:
        """In metres, with a turn counted as it moves a point a metre away."""
        turn = min(math.dist(self.pose[3:], [s * x for x in other.pose[3:]]) for s in (1, -1))
        return math.dist(self.pose[:3], other.pose[:3]) + 2 * turn


class Freezes:
    def __init__(self, max_gap_ns: float, horizon_ns: float) -> None:
        self._max_gap_ns, self._horizon_ns = max_gap_ns * 1.001, horizon_ns
        self._runs: deque[_Run] = deque(maxlen=5)
        self._settled: list[Span] = []

    def clear(self) -> None:
        self._runs.clear()
        self._settled.clear()

    def add(self, stamp_ns: int, pose: Sequence[float]) -> None:
        runs = self._runs
        if runs and runs[-1].pose == pose:
            runs[-1].last_ns = stamp_ns
            return
        if len(runs) == runs.maxlen and (span := self._span(2)):
            self._settled.insert(bisect_left(self._settled, span), span)
            if self._settled[0][1] < stamp_ns - 2 * self._horizon_ns:
                del self._settled[0]
        runs.append(_Run(pose, stamp_ns, stamp_ns))

    def _span(self, index: int) -> Span | None:
        """The verdict on one run, from the two before it and as much as has come after it."""
        held = self._runs[index]
        if held.last_ns == held.first_ns:
            return None
        first, second, _, *later = list(self._runs)[index - 2 : index + 3]
        steps_ns = second.first_ns - first.first_ns, held.first_ns - second.first_ns
        if not all(0 < x <= self._max_gap_ns for x in steps_ns):
            return None
        # A driver that publishes faster than it measures repeats every pose a little.
        if held.last_ns - held.first_ns <= 1.5 * max(steps_ns):
            return None
        earlier, speed = first.distance(second) / steps_ns[0], second.distance(held) / steps_ns[1]
        frozen = 1e9 * speed > _LEAST_SPEED and speed > _KEPT_SPEED * earlier
        if len(later) == 2 and later[0].first_ns - held.last_ns <= self._max_gap_ns:
            moving = later[1].first_ns - later[0].first_ns <= self._max_gap_ns
            step = later[0].distance(later[1]) * moving
            frozen = held.distance(later[0]) > _LEAST_JUMP + 2 * step and (frozen or moving)
        return (held.first_ns, later[0].first_ns if later else _FOREVER_NS) if frozen else None

    def _recent(self) -> Iterator[Span]:
        return filter(None, map(self._span, range(2, len(self._runs))))

    def spans(self) -> list[Span]:
        return [*self._settled, *self._recent()]

    def covers(self, stamp_ns: int) -> bool:
        before = bisect_left(self._settled, (stamp_ns,))
        near = (*self._settled[max(before - 1, 0) : before], *self._recent())
        return any(start < stamp_ns < end for start, end in near)
