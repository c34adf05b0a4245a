"""MCAP files: through rosbags and their summary, or record by record where a crash left none."""

import io
import struct
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from rosbags.interfaces import MessageDefinitionFormat
from rosbags.rosbag2 import Reader

from uav_detect.io.storage.compression import LARGEST_CHUNK, unpacked
from uav_detect.io.storage.contents import Contents, Kind, Message

_MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 3, 4, 5, 6
_RECORD, _MESSAGE_HEAD = struct.Struct("<BQ"), struct.Struct("<H4xQ8x")
_BEFORE_COMPRESSION = 28


def open_mcap(path: Path) -> Contents:
    with path.open("rb") as file:
        if file.read(len(_MAGIC)) != _MAGIC:
            raise ValueError("it does not begin as an MCAP file does")
        file.seek(-len(_MAGIC), io.SEEK_END)
        whole = file.tell() and file.read() == _MAGIC
    return _Whole(path) if whole else _Cut(path)


class _Whole(Contents):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with Reader(path) as reader:
            for x in reader.connections:
                language = (
                    "ros2idl" if x.msgdef.format is MessageDefinitionFormat.IDL else "ros2msg"
                )
                self.kinds.setdefault(x.topic, Kind(x.msgtype, x.msgdef.data, language))
                self.note(x.topic, x.msgcount, reader.start_time, reader.end_time)

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        with Reader(self.path) as reader:
            wanted = [x for x in reader.connections if x.topic in topics]
            with closing(reader.messages(wanted)) as found:
                yield from ((x.topic, received_ns, data) for x, received_ns, data in found)


def _texts(data: bytes, at: int, count: int) -> Iterator[str]:
    for _ in range(count):
        start = at + 4
        at = start + int.from_bytes(data[at:start], "little")
        yield data[start:at].decode(errors="replace")


def _records(file: BinaryIO, in_chunk: bool = False) -> Iterator[tuple[int, bytes]]:
    """The whole ones, with each chunk's in its place."""
    while len(head := file.read(_RECORD.size)) == _RECORD.size and head[0]:
        op, size = _RECORD.unpack(head)
        if size > LARGEST_CHUNK:
            return
        data = file.read(size)
        if op == _CHUNK and not in_chunk:
            (compression,) = _texts(data, _BEFORE_COMPRESSION, 1)
            if packed := data[_BEFORE_COMPRESSION + 4 + len(compression) + 8 :]:
                yield from _records(io.BytesIO(unpacked(packed, compression)), True)
        elif len(data) == size:
            yield op, data


class _Cut(Contents):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.cut = True
        for topic, received_ns, _ in self._all():
            self.note(topic, 1, received_ns)

    def _all(self) -> Iterator[Message]:
        schemas: dict[bytes, Kind] = {}
        topics: dict[int, str] = {}
        with self.path.open("rb") as file:
            file.seek(len(_MAGIC))
            for op, data in _records(file):
                if op == _SCHEMA:
                    name, language, definition = _texts(data, 2, 3)
                    schemas[data[:2]] = Kind(name, definition, language)
                elif op == _CHANNEL and data[2:4] in schemas:
                    (topic,) = _texts(data, 4, 1)
                    topics[int.from_bytes(data[:2], "little")] = topic
                    self.kinds.setdefault(topic, schemas[data[2:4]])
                elif op == _MESSAGE and len(data) >= _MESSAGE_HEAD.size:
                    channel, received_ns = _MESSAGE_HEAD.unpack_from(data)
                    if channel in topics:
                        yield topics[channel], received_ns, data[_MESSAGE_HEAD.size :]

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        return (x for x in self._all() if x[0] in topics)
