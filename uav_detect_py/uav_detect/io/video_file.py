"""A video file's frames, each at its own time. Those that damage took keep their places."""

import logging
import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any, cast

import av

from uav_detect.errors import InputError
from uav_detect.io.images import check_size
from uav_detect.io.video_decoder import LIMITS, Decoder

_log = logging.getLogger("uav_detect")
_OWN_BYTES = {"matroska": 256, "flv": 256, "mpegts": 1024}
"""These formats do not list their frames. More bytes than this between packets may be damage."""
_NEAR_DAMAGE = 64
"""For this many packets, a gap in time is of lost frames and not of a varying rate."""
_LONGEST_LOSS = 100_000


class VideoFile:
    def __init__(self, path: Path) -> None:
        self._name = path.name
        refusal = InputError(f"cannot open {path} as a video, picture or bag")
        try:
            # Neither the name nor a playlist inside the file may be taken for a URL.
            self._file = av.open(f"file:{path}", options={**LIMITS, "protocol_whitelist": "file"})
        except av.FFmpegError as error:
            raise refusal from error
        self._format = self._file.format.name.partition(",")[0]
        self._stream: Any = cast(Any, self._file.streams.best("video"))
        # FFmpeg would draw a text file as a terminal does.
        if self._stream is None or self._stream.cctx is None or self._format == "tty":
            self.close()
            raise refusal
        stream, codec = self._stream, self._stream.cctx
        check_size(codec.width or 1, codec.height or 1)
        self._raw = bool(self._file.format.flags & av.format.Flags.no_timestamps.value)
        rate = stream.codec_rate if self._raw else stream.average_rate or stream.guessed_rate
        self.rate = float(rate) if rate and 0 < rate < 1e4 else None
        """Frames a second, where the file states them."""
        self.timed = bool(self.rate) or not self._raw
        shown = sum(not x.is_discard for x in stream.index_entries)
        self.count: int | None = (shown if self._format == "mov" else stream.frames) or None
        self._tick_s = float(stream.time_base)
        self._step = 1 if self._raw else max(round(1 / (self.rate or 30) / self._tick_s), 1)
        self._decoder = Decoder(codec)
        self._first_key, self._near_damage, self._unread = math.inf, 0, 0

    def close(self) -> None:
        self._file.close()

    def frames(self) -> Iterator[tuple[float, av.VideoFrame | None]]:
        """Each with its seconds from the first."""
        first = last = None
        steps: deque[int] = deque(maxlen=15)
        number, any_good, interlaced, damaged = 0, False, False, False
        for time, frame in self._decoded():
            if frame:
                any_good, interlaced = True, frame.interlaced_frame
            elif last is None and time < self._first_key:
                continue  # The file was cut from a longer one, in front of a key frame.
            elif interlaced and last is not None and self._second_field(time - last):
                continue
            damaged |= not frame or frame.is_corrupt
            if first is None or last is None:
                first = last = time
            else:
                time, step = max(time, last + 1), median(steps or [self._step])
                lost = round((time - last) / step) - 1 if self._near_damage else 0
                for index in range(1, lost + 1) if lost < _LONGEST_LOSS else ():
                    number += 1
                    yield (last + (time - last) * index / (lost + 1) - first) * self._tick_s, None
                steps.append(time - last)
            yield number / (self.rate or 1) if self._raw else (time - first) * self._tick_s, frame
            number, last = number + 1, time
        if not any_good:
            raise InputError(f"{self._name} holds no frame that can be decoded")
        if self._unread:
            total = max(self.count or number + self._unread, number + 1)
            _log.warning("%s ends at frame %d of %d; it is cut short", self._name, number, total)
        if damaged and self._raw:
            _log.warning(
                "%s is damaged and has no times, so later frames may be numbered too low",
                self._name,
            )

    def _second_field(self, ticks: int) -> bool:
        """Camcorders store each field as a packet, and the two give one frame."""
        return self._raw or ticks * self._tick_s * float(self._stream.cctx.framerate or 25) < 0.75

    def _packets(self) -> Iterator[Any]:
        end, own_bytes = 0, _OWN_BYTES.get(self._format)
        with suppress(av.FFmpegError):  # What is left is then reported as cut off.
            for packet in self._file.demux():
                if own_bytes and packet.pos is not None:
                    if packet.is_corrupt or (end and packet.pos - end > own_bytes):
                        self._near_damage = _NEAR_DAMAGE
                    end = packet.pos + packet.size
                if packet.size and packet.stream_index == self._stream.index:
                    self._near_damage = max(self._near_damage - 1, 0)
                    yield packet

    def _decoded(self) -> Iterator[tuple[int, av.VideoFrame | None]]:
        # After damage AVI's reader counts on as if there were none, but the index knows better.
        entries = self._stream.index_entries if self._format == "avi" else ()
        index = deque((x.pos, x.timestamp) for x in entries)
        last, shift, read, end = None, 0, 0, 0
        for packet in self._packets():
            sent = None if self._raw else packet.dts
            shown = None if self._raw or self._format == "avi" else packet.pts
            passed = []
            while index and index[0][0] <= packet.pos:
                passed.append(index.popleft()[1])
            if passed:
                sent = passed.pop()
            for time in passed:
                self._decoder.expect(time)
            if sent is not None:
                if last is not None and sent + shift < last:
                    shift = last + self._step - sent  # Files were joined end to end.
                last = sent + shift
            elif shown is None:
                last = 0 if last is None else last + self._step
            packet.pts = last if shown is None else shown + shift
            if packet.is_keyframe or passed:
                self._first_key = min(self._first_key, packet.pts, *passed)
            read, end = read + (not packet.is_discard), max(end, packet.pts + self._step)
            yield from self._decoder.decode(packet)
        self._unread = max(len(index) or self._frames_after(read, end), 0)
        if self._unread and self._format != "avi":
            self._near_damage = _NEAR_DAMAGE
        yield from self._decoder.decode(None)

    def _frames_after(self, read: int, end: int) -> int:
        """How many the header promises beyond this many packets, which end at this time."""
        if self._format == "avi":
            return int(self._stream.frames - end)
        if self.count:
            return self.count - read
        with suppress(KeyError, ValueError):
            hours, minutes, seconds = map(float, self._stream.metadata["DURATION"].split(":"))
            ticks = (3600 * hours + 60 * minutes + seconds) / self._tick_s
            missing = round((ticks - end) * self._tick_s * (self.rate or 30))
            return missing * (missing > 1)  # The last frame may last longer than others.
        return 0
