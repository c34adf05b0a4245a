"""What a stream's next stamp means: the next moment, a straggler, or a bag that has looped."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import chain, islice

RESTART_NS = 500_000_000
"""A step back of more than this is a new start and not a late message."""
_LOOK_AHEAD = 7
_LEAP_NS, _LEAP_STEPS = 200_000_000, 5
"""A leap forward is longer than both this time and this many usual steps."""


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


def _leaps(gap_ns: int, step_ns: int) -> bool:
    return gap_ns > max(_LEAP_NS, _LEAP_STEPS * step_ns)


def _strays(earlier: Sequence[int], stamp_ns: int, later: Sequence[int]) -> bool:
    """Whether the stream goes on as if this stamp had not been."""
    if not earlier:
        if len(later) < 2:
            return False
        early = _leaps(later[0] - stamp_ns, 2 * abs(later[1] - later[0]))
        return early or 2 * sum(x < stamp_ns for x in later) > len(later)
    last = earlier[-1]
    if stamp_ns < last:
        return not later or 2 * sum(x > last for x in later) > len(later)
    if not later:
        return len(earlier) > 1 and _leaps(stamp_ns - last, 2 * abs(last - earlier[0]))
    return 2 * sum(last < x < stamp_ns for x in later) > len(later)


def marking_strays[T](items: Iterable[T], stamp_of: Callable[[T], int]) -> Iterator[tuple[T, bool]]:
    """Of a recording, where the stamps that follow tell a stray from a pause or a loop."""
    items = iter(items)
    earlier, ahead = deque[int](maxlen=2), deque(islice(items, _LOOK_AHEAD))
    for more in chain(([x] for x in items), [[]] * len(ahead)):
        ahead += more
        stamp_ns = stamp_of(item := ahead.popleft())
        if not (stray := _strays(earlier, stamp_ns, [stamp_of(x) for x in ahead])):
            earlier.append(stamp_ns)
        yield item, stray


class StrayGate[T]:
    """Of a live stream. A message whose stamp jumps waits for the next to say if it is a stray."""

    def __init__(self, clock: Callable[[], int] = time.monotonic_ns) -> None:
        self.dropped = 0
        self._clock, self._step_ns, self._came_ns = clock, 0, 0
        self._last_ns: int | None = None
        self._held: tuple[int, T] | None = None

    def admit(self, stamp_ns: int, item: T) -> list[T]:
        """What is to be processed now."""
        now_ns, admitted = self._clock(), []
        last_ns = stamp_ns if self._last_ns is None else self._last_ns
        if self._held:
            (held_ns, held), self._held = self._held, None
            if held_ns <= stamp_ns and stamp_ns - held_ns < abs(stamp_ns - last_ns):
                admitted, last_ns = [held], held_ns
            else:
                self.dropped += 1
        gap_ns = stamp_ns - last_ns
        # A gap that the wall clock has seen too is a pause.
        leaps = _leaps(gap_ns - (now_ns - self._came_ns), self._step_ns)
        if not admitted and (leaps or gap_ns < -RESTART_NS):
            self._held = (stamp_ns, item)
            return []
        self._last_ns, self._step_ns = max(stamp_ns, last_ns), max(gap_ns, 0)
        self._came_ns = now_ns
        return [*admitted, item]
