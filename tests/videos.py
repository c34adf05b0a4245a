"""Small videos whose pictures say which frame they are."""

from fractions import Fraction

import av
import numpy as np

from uav_detect import offline
from uav_detect.io.sources import open_source


def picture(number):
    """A bar whose place is the number."""
    image = np.full((96, 256, 3), 60, np.uint8)
    image[48:] = np.random.default_rng(number).integers(0, 255, (48, 256, 1))
    image[:32, 4 * number : 4 * number + 4] = 250
    return image


def number_on(image):
    return int(image[8:24, :, 1].mean(axis=0).reshape(-1, 4).mean(axis=1).argmax())


def _options(codec, b_frames):
    steady = {"b_strategy": "0", "sc_threshold": "0"}
    own = {
        "h264": steady,
        "hevc": {"x265-params": f"log-level=none:bframes={b_frames}:b-adapt=0:open-gop=0"},
    }
    return {"g": "10", "bf": str(b_frames)} | own.get(codec, {})


def write_video(path, codec="h264", b_frames=0, times=range(40), rate=30, turn=0, **more):
    """`times` are in frames at this rate."""
    fast = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", container_options=fast) as file:
        stream = file.add_stream(codec, rate, _options(codec, b_frames) | more)
        stream.cctx.width, stream.cctx.height = 256, 96
        stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if turn:
            stream.set_display_rotation(turn)
        for number, time in enumerate(times, 1):
            frame = av.VideoFrame.from_ndarray(picture(number), "bgr24")
            frame.pts, frame.time_base = time, Fraction(1, rate)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def packets(images, codec="h264", b_frames=0):
    """Each frame's index and bytes, in the order of sending."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width = images[0].shape[:2]
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, 30)
    encoder.options, found = _options(codec, b_frames), []
    for index, image in enumerate(images):
        frame = av.VideoFrame.from_ndarray(image, "bgr24")
        frame.pts = index
        found += encoder.encode(frame)
    return [(x.pts, bytes(x)) for x in found + encoder.encode(None)]


def places(path):
    """Where each packet begins and ends in the file."""
    with av.open(str(path)) as file:
        return [(x.pos, x.pos + x.size) for x in file.demux() if x.size]


def zero(path, begin, end):
    data = bytearray(path.read_bytes())
    data[begin:end] = bytes(end - begin)
    path.write_bytes(data)


def frames_of(path, fps=None):
    """Each shot and its image, as the commands get them."""
    with open_source(str(path), fps=fps) as source:
        return list(offline.unfrozen(offline.decoded(offline.trimmed(source.shots, 0, None))))
