"""ROS 1's bag format, version 2.0.

rosbags needs the index at the file's end, which a crash leaves out, and keeps an entry for every
message in memory. This goes by the small index that follows each chunk.
"""

import io
import struct
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from uav_detect.io.storage.compression import unpacked, within_limit
from uav_detect.io.storage.contents import Contents, Kind, Message

_MAGIC = b"#ROSBAG V2.0\n"
_LONGEST_HEAD = 1 << 20
_MESSAGE, _BAG_HEADER, _INDEX, _CHUNK, _CONNECTION = (bytes([op]) for op in (2, 3, 4, 5, 7))


class _Record(NamedTuple):
    fields: dict[bytes, bytes]
    start: int
    size: int

    @property
    def op(self) -> bytes:
        return self.fields[b"op"]

    def data(self, file: BinaryIO) -> bytes:
        file.seek(self.start)
        return file.read(within_limit(self.size))


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _time_ns(data: bytes) -> int:
    return _number(data[:4]) * 10**9 + _number(data[4:8])


def _fields(data: bytes) -> dict[bytes, bytes]:
    fields, at = {}, 0
    while size := _number(data[at : at + 4]):
        name, _, value = data[at + 4 : at + 4 + size].partition(b"=")
        fields[name], at = value, at + 4 + size
    return fields


def _records(file: BinaryIO, at: int) -> Iterator[_Record]:
    """Up to the first that is not whole, though a chunk may be cut short."""
    end = file.seek(0, io.SEEK_END)
    while file.seek(at) + 8 + (length := _number(file.read(4))) <= end and length < _LONGEST_HEAD:
        fields, size = _fields(file.read(length)), _number(file.read(4))
        start = at + 8 + length
        if fields.get(b"op") == _CHUNK:
            # The recorder fills a chunk's size in once the chunk is complete.
            size = min(size or end, end - start)
        if b"op" not in fields or start + size > end:
            return
        yield _Record(fields, start, size)
        at = start + size


def _inside(chunk: _Record, file: BinaryIO) -> Iterator[tuple[_Record, BinaryIO]]:
    inner = io.BytesIO(unpacked(chunk.data(file), chunk.fields[b"compression"].decode()))
    return ((record, inner) for record in _records(inner, 0))


def _chunks(file: BinaryIO) -> Iterator[tuple[_Record, list[_Record]]]:
    """Each with the index records that follow it."""
    chunk, index = None, list[_Record]()
    for record in _records(file, len(_MAGIC)):
        if record.op == _INDEX:
            index.append(record)
        elif chunk:
            yield chunk, index
            chunk = None
        if record.op == _CHUNK:
            chunk, index = record, []
    if chunk:
        yield chunk, []  # The file ends here, so this one's index may be incomplete.


class Ros1(Contents):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._topics: dict[bytes, str] = {}
        with path.open("rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                raise ValueError("it does not begin as a ROS 1 bag does")
            first = next(_records(file, len(_MAGIC)), None)
            head = first.fields if first and first.op == _BAG_HEADER else {}
            if head.get(b"encryptor"):
                raise ValueError("it is encrypted; run `rosbag decrypt` on it")
            index_at = _number(head.get(b"index_pos", b""))
            self.cut = not 0 < index_at <= path.stat().st_size
            for record in () if self.cut else _records(file, index_at):
                self._connect(record, file)
            for chunk, index in _chunks(file):
                self._take_stock(chunk, index, file)

    def _connect(self, record: _Record, file: BinaryIO) -> None:
        if record.op == _CONNECTION:
            about = _fields(record.data(file))
            topic = self._topics[record.fields[b"conn"]] = record.fields[b"topic"].decode()
            name = about[b"type"].decode().replace("/", "/msg/")
            definition = about[b"message_definition"].decode(errors="replace")
            self.kinds.setdefault(topic, Kind(name, definition, "ros1msg"))

    def _take_stock(self, chunk: _Record, index: list[_Record], file: BinaryIO) -> None:
        if index and all(x.fields[b"conn"] in self._topics for x in index):
            for record in index:
                entries = struct.iter_unpack("<8s4x", record.data(file))
                times = [_time_ns(time) for (time,) in entries]
                self.note(self._topics[record.fields[b"conn"]], len(times), *times)
            return
        for record, inner in _inside(chunk, file):
            self._connect(record, inner)
            if record.op == _MESSAGE and (topic := self._topics.get(record.fields[b"conn"])):
                self.note(topic, 1, _time_ns(record.fields[b"time"]))

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        wanted = {key: topic for key, topic in self._topics.items() if topic in topics}
        with self.path.open("rb") as file:
            for chunk, index in _chunks(file):
                if index and not any(x.fields[b"conn"] in wanted for x in index):
                    continue
                for record, inner in _inside(chunk, file):
                    if record.op == _MESSAGE and (topic := wanted.get(record.fields[b"conn"])):
                        yield topic, _time_ns(record.fields[b"time"]), record.data(inner)
