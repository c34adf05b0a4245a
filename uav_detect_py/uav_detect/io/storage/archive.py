"""A bag's messages, however many files they are in and however those are compressed."""

import logging
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from uav_detect.errors import InputError
from uav_detect.io.storage import compression, layout
from uav_detect.io.storage.contents import Contents, Message
from uav_detect.io.storage.mcap import Mcap
from uav_detect.io.storage.message_types import decoder
from uav_detect.io.storage.ros1 import Ros1
from uav_detect.io.storage.sqlite import Sqlite, has_log, log_of

_log = logging.getLogger("uav_detect")
_FORMATS: dict[str, Callable[[Path], Contents]] = {"bag": Ros1, "mcap": Mcap, "db3": Sqlite}
_LARGEST_NESTED = 16 << 20
"""A message that is not mostly its `data` may become twenty times as large when it is decoded."""


class Archive:
    BULKY_TYPES: Sequence[str] = ()

    def __init__(self, path: Path) -> None:
        self.path, self._copies = path, ExitStack()
        self._parts: list[Contents] = []
        files, self.faults = layout.files_of(path)
        """What is wrong with the recording, though it can be read."""
        self.is_ros1 = layout.format_of(files[0]) == "bag"
        with ExitStack() as unless_done:
            unless_done.callback(self.close)
            for file in files:
                self._open(file, alone=file == files[-1] and not self._parts)
            unless_done.pop_all()
        self._counts = sum((part.counts for part in self._parts), Counter[str]())
        kinds = {topic: kind for part in self._parts for topic, kind in part.kinds.items()}
        self._kinds = {topic: kind for topic, kind in kinds.items() if self._counts[topic]}
        self.types = {topic: kind.name for topic, kind in self._kinds.items()}
        times = [x for part in self._parts for x in part.span_ns]
        self.duration_s = (max(times) - min(times)) / 1e9 if times else 0.0
        self._malformed: set[str] = set()
        for fault in self.faults:
            _log.warning("%s", fault)

    def close(self) -> None:
        self._copies.close()

    def _readable(self, file: Path) -> Path:
        """The file itself, or a temporary copy. The user's own is never written to."""
        logged = has_log(file)
        if file.suffix != ".zstd" and not logged:
            return file
        folder = Path(self._copies.enter_context(tempfile.TemporaryDirectory()))
        copy = folder / file.name.removesuffix(".zstd")
        try:
            if logged:
                shutil.copyfile(file, copy)
                shutil.copyfile(log_of(file), log_of(copy))
            else:
                with file.open("rb") as packed, copy.open("wb") as plain:
                    plain.writelines(compression.zstd_pieces(packed))
        except OSError as error:
            raise InputError(
                f"cannot unpack {file} into {folder.parent}: {error.strerror}; TMPDIR names the "
                "folder to use"
            ) from error
        return copy

    def _open(self, file: Path, alone: bool) -> None:
        readable = self._readable(file)
        try:
            if not readable.stat().st_size:
                raise ValueError("it is empty")
            part = _FORMATS[layout.format_of(file)](readable)
        except Exception as error:  # A damaged file raises whatever its parser meets first.
            if alone:
                raise InputError(f"cannot read the bag {file}: {error}") from error
            self.faults.append(f"cannot read {file}: {error}; using the rest")
            return
        self._parts.append(part)
        if part.cut:
            self.faults.append(
                f"{file} was cut short, as by a crash; using the {part.counts.total():,} messages "
                "that it holds"
            )

    def count(self, topic: str) -> int:
        return self._counts[topic]

    def topics(self, *types: str) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in types)

    def serialised(self, topics: Sequence[str]) -> Iterator[Message]:
        """The topic, time of receipt and bytes of each message."""
        for part in self._parts:
            if not any(part.counts[topic] for topic in topics):
                continue
            try:
                for topic, received_ns, data in part.messages(set(topics)):
                    # A ROS 2 message itself begins with a zero.
                    packed = not self.is_ros1 and data[:4] == compression.ZSTD_MAGIC
                    yield topic, received_ns, compression.unpacked(data, "zstd") if packed else data
            except Exception as error:
                raise InputError(f"the bag {self.path} is damaged: {error}") from error

    def _decoder(self, topic: str) -> Callable[[bytes], Any]:
        try:
            return decoder(self._kinds[topic])
        except Exception as error:
            raise InputError(f"cannot read {topic} in {self.path}: {error}") from error

    def decoded(self, topics: Sequence[str]) -> Iterator[tuple[str, int, Any]]:
        """With None in place of a malformed message."""
        decoders = {topic: self._decoder(topic) for topic in topics if topic in self.types}
        for topic, received_ns, data in self.serialised(topics):
            try:
                if len(data) > _LARGEST_NESTED and self.types[topic] not in self.BULKY_TYPES:
                    raise ValueError(f"it has over {_LARGEST_NESTED >> 20} MiB, the limit")
                message = decoders[topic](data)
            except Exception as error:
                message = None
                if topic not in self._malformed:
                    self._malformed.add(topic)
                    _log.warning("skipping malformed messages on %s; the first: %s", topic, error)
            yield topic, received_ns, message

    def read(self, topics: Sequence[str]) -> Iterator[tuple[str, int, Any]]:
        return (entry for entry in self.decoded(topics) if entry[2] is not None)
