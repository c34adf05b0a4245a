"""Writing H.264 in MP4, as browsers play it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from uav_detect.frame import Image, size_of

_TICK = Fraction(1, 90_000)
_BT709 = 1


@contextmanager
def video_writer(path: Path, fps: float) -> Iterator[Callable[[Image, int], None]]:
    """Gives a function that takes an image and its stamp. All get the size of the first."""
    with av.open(f"file:{path}", "w", format="mp4", options={"movflags": "faststart"}) as file:
        rate = Fraction(min(max(fps, 0.01), 1000)).limit_denominator(1001)
        stream = file.add_stream("h264", rate, {"preset": "veryfast", "bf": "0"})
        codec, step = stream.cctx, round(1 / (rate * _TICK))
        codec.pix_fmt, codec.time_base, stream.time_base = "yuv420p", _TICK, _TICK
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        size, origin, last = None, 0, -step

        def write(image: Image, stamp_ns: int) -> None:
            nonlocal size, origin, last
            time = round(stamp_ns * _TICK.denominator / 1e9)
            if size is None or time - origin <= last:  # The first frame, or a bag that loops.
                origin = time - last - step
            if size is None:
                size = size_of(image)
                # Colour is stored for each two by two pixels.
                codec.width, codec.height = (x + x % 2 for x in size)
            even = cv2.copyMakeBorder(
                cv2.resize(image, size), 0, size[1] % 2, 0, size[0] % 2, cv2.BORDER_REPLICATE
            )
            frame = av.VideoFrame.from_ndarray(np.asarray(even, np.uint8), "bgr24").reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            last = time - origin
            frame.pts, frame.time_base, frame.duration = last, _TICK, step
            file.mux(stream.encode(frame))

        yield write
        file.mux(stream.encode(None))
