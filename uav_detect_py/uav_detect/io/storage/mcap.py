"""MCAP files: by their summary, or record by record where a crash left none.

rosbags refuses a whole file for one channel that is not ROS's, and unpacks a chunk of any size.
"""

import heapq
import io
import itertools
import struct
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from uav_detect.io.storage.compression import LARGEST_CHUNK, unpacked, within_limit
from uav_detect.io.storage.contents import Contents, Kind, Message

_MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _CHUNK_INDEX, _STATISTICS = 3, 4, 5, 6, 8, 11
_RECORD, _MESSAGE_HEAD = struct.Struct("<BQ"), struct.Struct("<H4xQ8x")
_FOOTER, _CHUNK_HEAD = struct.Struct("<Q12x8s"), struct.Struct("<16xQII")
_INDEX_HEAD, _STATISTICS_HEAD = struct.Struct("<Q8xQ8xI"), struct.Struct("<26xQQI")


def _texts(data: bytes, at: int, count: int) -> Iterator[str]:
    for _ in range(count):
        start = at + 4
        at = start + int.from_bytes(data[at:start], "little")
        yield data[start:at].decode(errors="replace")


def _table(data: bytes, at: int, size: int) -> dict[int, int]:
    """A number for each channel."""
    return dict(struct.iter_unpack("<HQ", data[at : at + size]))


def _chunk(file: BinaryIO, whole: bool) -> bytes:
    size, checksum, length = _CHUNK_HEAD.unpack(file.read(_CHUNK_HEAD.size))
    compression = file.read(min(length, 64)).decode(errors="replace")
    packed = file.read(within_limit(int.from_bytes(file.read(8), "little")))
    data = packed and unpacked(packed, compression)
    if whole and (len(data) != size or checksum not in (0, zlib.crc32(data))):
        raise ValueError("a chunk's size or checksum is wrong")
    return data


def _records(file: BinaryIO, whole: bool, in_chunk: bool = False) -> Iterator[tuple[int, bytes]]:
    """The complete ones, with each chunk's in its place."""
    at, end = file.tell(), file.seek(0, io.SEEK_END)
    while file.seek(at) + _RECORD.size <= end and (head := file.read(_RECORD.size))[0]:
        op, size = _RECORD.unpack(head)
        if op == _CHUNK and not in_chunk and file.tell() + _CHUNK_HEAD.size <= end:
            yield from _records(io.BytesIO(_chunk(file, whole)), whole, True)
        elif file.tell() + size <= end and op in (*range(_CHUNK), _CHUNK_INDEX, _STATISTICS):
            yield op, file.read(within_limit(size, "a message"))
        at = min(at + _RECORD.size + size, end)


class Mcap(Contents):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._schemas: dict[bytes, Kind] = {}
        self._topics: dict[int, str] = {}
        self._chunks: list[tuple[int, int, Collection[int]]] = []
        """The first time, the place and the channels of each."""
        with path.open("rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                raise ValueError("it does not begin as an MCAP file does")
            file.seek(max(file.seek(0, io.SEEK_END) - _FOOTER.size, 0))
            summary_at, magic = _FOOTER.unpack(file.read().ljust(_FOOTER.size))
            self.cut = magic != _MAGIC
            if summary_at and not self.cut:
                file.seek(summary_at)
                self._summarise(file)
            if not self.counts.total():
                for topic, received_ns, _ in self._in_file_order(file):
                    self.note(topic, 1, received_ns)

    def _declare(self, op: int, data: bytes) -> None:
        if op == _SCHEMA:
            name, language, definition = _texts(data, 2, 3)
            if language == "ros1msg":
                name = name.replace("/", "/msg/")
            known = language in ("ros1msg", "ros2msg", "ros2idl", "omgidl")
            self._schemas[data[:2]] = Kind(name, definition * known, language)
        elif op == _CHANNEL and (kind := self._schemas.get(data[2:4])):
            topic, encoding = _texts(data, 4, 2)
            if encoding in ("cdr", "ros1"):
                self._topics[int.from_bytes(data[:2], "little")] = topic
                self.kinds.setdefault(topic, kind)

    def _summarise(self, file: BinaryIO) -> None:
        counts, span_ns = {}, []
        for op, data in _records(file, True):
            self._declare(op, data)
            if op == _CHUNK_INDEX:
                first_ns, at, size = _INDEX_HEAD.unpack_from(data)
                self._chunks.append((first_ns, at, tuple(_table(data, _INDEX_HEAD.size, size))))
            elif op == _STATISTICS:
                *span_ns, size = _STATISTICS_HEAD.unpack_from(data)
                counts = _table(data, _STATISTICS_HEAD.size, size)
        for channel, topic in self._topics.items():
            self.note(topic, counts.get(channel, 0), *span_ns)

    def _messages(self, records: Iterator[tuple[int, bytes]]) -> Iterator[Message]:
        for op, data in records:
            self._declare(op, data)
            if op == _MESSAGE and len(data) >= _MESSAGE_HEAD.size:
                channel, received_ns = _MESSAGE_HEAD.unpack_from(data)
                if channel in self._topics:
                    yield self._topics[channel], received_ns, data[_MESSAGE_HEAD.size :]

    def _in_file_order(self, file: BinaryIO) -> Iterator[Message]:
        file.seek(len(_MAGIC))
        return self._messages(_records(file, not self.cut))

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        wanted = {channel for channel, topic in self._topics.items() if topic in topics}
        waiting: list[tuple[int, int, Message]] = []
        order, held = itertools.count(), 0
        with self.path.open("rb") as file:
            if not self._chunks:
                yield from (x for x in self._in_file_order(file) if x[0] in topics)
            # Chunks may overlap in time. Their messages are merged, as far as memory allows.
            for first_ns, at, channels in sorted(self._chunks):
                while waiting and (waiting[0][0] <= first_ns or held > LARGEST_CHUNK):
                    held -= len(waiting[0][2][2])
                    yield heapq.heappop(waiting)[2]
                if not channels or wanted.intersection(channels):
                    file.seek(at + _RECORD.size)
                    for x in self._messages(_records(io.BytesIO(_chunk(file, True)), True, True)):
                        if x[0] in topics:
                            heapq.heappush(waiting, (x[1], next(order), x))
                            held += len(x[2])
        yield from (x for *_, x in sorted(waiting))
