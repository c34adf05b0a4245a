"""Packets to frames, with an account of the packets that gave none."""

import heapq
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
import cv2
import numpy as np

from uav_detect.errors import InputError
from uav_detect.frame import Image
from uav_detect.io.images import LARGEST_SIDE, check_size

LIMITS = {"max_pixels": str(LARGEST_SIDE**2)}
_MOST_REORDERED = 16
"""The most frames that H.264 and H.265 may show in front of one that was sent earlier."""
_MOST_PENDING = 128
_AFTER_THE_END = 2**62


class Decoder:
    """Gives each packet's time once, in order, with its frame or None.

    The times need not be in the order of showing: AVI, raw streams and topics only count packets.
    """

    def __init__(self, codec: Any, live: bool = False) -> None:
        self.codec = codec
        # Threads that take a frame each are faster, but each delays the picture by a frame.
        codec.options, codec.thread_type = dict(LIMITS), "SLICE" if live else "AUTO"
        self._times: list[int] = []
        self._awaited: dict[int, Any] = {}
        self._key_packet: Any = None
        self._frames: deque[av.VideoFrame] = deque()

    def expect(self, time: int, packet: Any = None) -> None:
        heapq.heappush(self._times, time)
        self._awaited[time] = packet

    def _send(self, packet: Any) -> None:
        with suppress(av.FFmpegError):
            for frame in self.codec.decode(packet):
                if frame.pts == _AFTER_THE_END:
                    continue
                source = self._awaited.pop(frame.pts, None)
                if self._key_packet is None and frame.key_frame:
                    self._key_packet = source
                self._frames.append(frame)

    def _drain(self) -> None:
        # PyAV's flush ends at the first error, and loses the frames that other threads hold.
        # A key frame, sent again, pushes those out first.
        if self._key_packet is not None and self.codec.thread_count > 1:
            self._key_packet.pts = _AFTER_THE_END
            for _ in range(self.codec.thread_count):
                self._send(self._key_packet)
        self._send(None)

    def decode(self, packet: Any) -> Iterator[tuple[int, av.VideoFrame | None]]:
        """None ends the stream."""
        if packet is None:
            self._drain()
        else:
            if not packet.is_discard:
                self.expect(packet.pts, packet)
            self._send(packet)
        while self._times:
            lost = self._times[0] in self._awaited or not self._frames
            patience = _MOST_REORDERED if self.codec.has_b_frames else 0
            may_come = len(self._frames) <= patience and len(self._times) < _MOST_PENDING
            if lost and may_come and packet is not None:
                return
            self._awaited.pop(time := heapq.heappop(self._times), None)
            yield time, None if lost else self._frames.popleft()
        self._frames.clear()


def size_shown(frame: av.VideoFrame) -> tuple[int, int]:
    turned = round(frame.rotation / 90) % 2
    return (frame.height, frame.width) if turned else (frame.width, frame.height)


def pixels(frame: av.VideoFrame | None) -> Image:
    """As a player shows it."""
    if frame is None or frame.is_corrupt:
        raise InputError("the video is damaged there, and may smear until its next key frame")
    check_size(frame.width, frame.height)
    image: Image = frame.to_ndarray(format="bgr24", threads=1)
    if frame.interlaced_frame and frame.height > 2:
        # The two fields are of two moments, and would show a moving drone twice.
        image, field = image.copy(), image[::2]
        image[1:-1:2] = cv2.addWeighted(field[:-1], 0.5, field[1:], 0.5, 0)
    return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))


class TopicDecoder:
    """H.264 or H.265 that comes a frame to a message."""

    def __init__(self, codec: str, live: bool = False) -> None:
        self._decoder = Decoder(av.CodecContext.create(codec, "r"), live)
        self._stamps_ns: dict[int, int] = {}

    def decode(
        self, number: int, stamp_ns: int, data: Any
    ) -> Iterator[tuple[int, int, av.VideoFrame | None]]:
        """Numbers, stamps and frames, which may be those of earlier messages."""
        # An empty packet would end the stream.
        packet = av.Packet(bytes(data) or b"\0")
        packet.pts, self._stamps_ns[number] = number, stamp_ns
        return self._stamped(packet)

    def finish(self) -> Iterator[tuple[int, int, av.VideoFrame | None]]:
        return self._stamped(None)

    def _stamped(self, packet: Any) -> Iterator[tuple[int, int, av.VideoFrame | None]]:
        stamps = self._stamps_ns
        for number, frame in self._decoder.decode(packet):
            if self._decoder.codec.has_b_frames:
                # Frames are sent out of order, and may carry their own stamps with them.
                earliest = min(stamps, key=stamps.__getitem__)
                stamps[earliest], stamps[number] = stamps[number], stamps[earliest]
            yield number, stamps.pop(number), frame
