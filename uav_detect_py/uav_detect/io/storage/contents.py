"""What one file of a bag holds."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

Message = tuple[str, int, bytes]
"""Its topic, time of receipt and bytes."""


class Kind(NamedTuple):
    name: str
    definition: str = ""
    language: str = "ros2msg"
    """ros1msg, ros2msg or ros2idl."""


class Contents:
    """Subclasses take stock when they are made, and hold no file open."""

    def __init__(self, path: Path) -> None:
        self.path, self.cut = path, False
        self.kinds: dict[str, Kind] = {}
        self.counts: Counter[str] = Counter()
        self.span_ns: tuple[int, ...] = ()
        """The first and last times of receipt."""

    def note(self, topic: str, count: int, *times_ns: int) -> None:
        self.counts[topic] += count
        if count:
            self.span_ns = (min((*self.span_ns, *times_ns)), max((*self.span_ns, *times_ns)))

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """Several of these may be under way at once."""
        raise NotImplementedError
