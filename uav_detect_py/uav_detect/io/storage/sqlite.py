"""rosbag2's SQLite files. rosbags refuses one that is cut short, and ignores a write-ahead log."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from uav_detect.io.storage.compression import LARGEST_CHUNK
from uav_detect.io.storage.contents import Contents, Kind, Message


def log_of(path: Path) -> Path:
    """After a crash, the last messages, or all of them, may be here alone."""
    return path.with_name(f"{path.name}-wal")


def has_log(path: Path) -> bool:
    return log_of(path).exists() and log_of(path).stat().st_size > 0


class Sqlite(Contents):
    """A file with a log must be a copy, since SQLite writes beside it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._logged = has_log(path)
        definitions = {}
        with suppress(sqlite3.OperationalError):  # Before Iron there is no such table.
            query = (
                "SELECT topic_type, encoded_message_definition, encoding FROM message_definitions"
            )
            definitions = {row[0]: Kind(*row) for row in self._rows(query)}
        self._topics: dict[int, str] = {}
        for key, topic, name in self._rows("SELECT id, name, type FROM topics"):
            self._topics[key] = topic
            self.kinds.setdefault(topic, definitions.get(name, Kind(name)))
        self._in_order = True
        try:
            for key, received_ns in self._rows(
                "SELECT topic_id, timestamp FROM messages ORDER BY id"
            ):
                self._in_order &= not self.span_ns or received_ns >= self.span_ns[1]
                self.note(self._topics.get(key, ""), 1, received_ns)
        except sqlite3.DatabaseError:
            self.cut = True
        with path.open("rb") as file:
            head = file.read(32)
        promised = int.from_bytes(head[16:18]) * int.from_bytes(head[28:32])
        self.cut |= self._logged or path.stat().st_size < promised

    def _rows(self, query: str) -> Iterator[Any]:
        address = self.path.resolve().as_uri() + ("" if self._logged else "?immutable=1")
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LARGEST_CHUNK)
            # With this, SQLite opens a file that is shorter than its header says.
            database.execute("PRAGMA writable_schema = ON")
            yield from database.execute(query)

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        keys = ",".join(str(key) for key, topic in self._topics.items() if topic in topics)
        # The index of times is no use once some of it is gone.
        order = "id" if self.cut or self._in_order else "timestamp"
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({keys})"
        with suppress(*[sqlite3.DatabaseError] * self.cut):
            for key, received_ns, data in self._rows(f"{query} ORDER BY {order}"):
                yield self._topics[key], received_ns, data or b""
