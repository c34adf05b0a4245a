"""Image messages to pixels, for ROS's own message classes and for those read from bags."""

import struct
from contextlib import suppress
from typing import Any

import cv2
import numpy as np

from uav_detect.errors import InputError
from uav_detect.frame import Frame, Image, ImageFrame
from uav_detect.io.raw_frame import RawFrame
from uav_detect.records import Array

LARGEST_SIDE = 8192
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}

# ROS names a Bayer pattern by its first two rows, and so do these of OpenCV's constants.
_BAYER = {
    "rggb": cv2.COLOR_BayerRGGB2BGR,
    "bggr": cv2.COLOR_BayerBGGR2BGR,
    "gbrg": cv2.COLOR_BayerGBRG2BGR,
    "grbg": cv2.COLOR_BayerGRBG2BGR,
}
_LAYOUTS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    **{f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()},
}
_ENCODINGS = {
    **{
        f"{name}{8 * size}": (size, *layout) for name, layout in _LAYOUTS.items() for size in (1, 2)
    },
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    **dict.fromkeys(("uyvy", "yuv422"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    "8uc1": (1, *_LAYOUTS["mono"]),
    "8uc3": (1, *_LAYOUTS["bgr"]),
    "8uc4": (1, *_LAYOUTS["bgra"]),
}
"""Bytes per value, channels, and the conversion to blue, green, red."""


def check_size(width: int, height: int) -> None:
    if not (0 < width <= LARGEST_SIDE and 0 < height <= LARGEST_SIDE):
        raise InputError(
            f"the image is {width}x{height}; each side must be from 1 to {LARGEST_SIDE} pixels"
        )


def _as_bytes(pixels: Image) -> Image:
    """Cameras put 10, 12 or 16 bits in 16, so go by the highest that is in use."""
    if pixels.dtype == np.uint8:
        return pixels
    return (pixels >> max(int(pixels.max()).bit_length() - 8, 0)).astype(np.uint8)


def declared_size(data: Any) -> tuple[int, int] | None:
    """Width and height from a PNG's or JPEG's header, which costs nothing beside decoding it."""
    head, at = memoryview(data).cast("B"), 2
    with suppress(struct.error):
        if bytes(head[:4]) == b"\x89PNG":
            width, height = struct.unpack_from(">II", head, 16)
            return width, height
        while bytes(head[:2]) == b"\xff\xd8":
            lead, marker, length, _, height, width = struct.unpack_from(">BBHBHH", head, at)
            if lead != 0xFF:
                break
            if marker in _JPEG_FRAME_MARKERS:
                return width, height
            at += 1 if marker == 0xFF else 2 + length
    return None


def decode_file(data: Any) -> Image:
    """A JPEG, PNG or the like."""
    # A few kilobytes can unpack into gigabytes.
    check_size(*declared_size(data) or (1, 1))
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        image = None
    if image is None or image.dtype.kind != "u":
        raise InputError("it is not a picture that OpenCV can decode, or is cut short")
    check_size(image.shape[1], image.shape[0])
    return _as_bytes(image)


def _decompressed(message: Any) -> Image:
    image = decode_file(message.data)
    source, _, stored = (x.strip() for x in message.format.lower().partition(";"))
    if source.startswith("bayer_") and source in _ENCODINGS:
        return cv2.cvtColor(cv2.extractChannel(image, 0), _BAYER[source[6:10]])
    # This is how image_transport marks a picture whose red and blue have changed places.
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if "compressed rgb" in stored else image


def _raw(message: Any) -> tuple[Image, int | None]:
    """The pixels as the camera packed them, and their conversion to blue, green, red."""
    width, height, step = message.width, message.height, message.step
    encoding = message.encoding.lower()
    check_size(width, height)
    if encoding not in _ENCODINGS:
        raise InputError(
            f"the image's encoding is {message.encoding!r}; known are {', '.join(_ENCODINGS)}"
        )
    size, channels, conversion = _ENCODINGS[encoding]
    data, row = np.frombuffer(message.data, np.uint8), width * channels * size
    if step < row or len(data) != step * height or (channels == 2 and width % 2):
        raise InputError(
            f"a {width}x{height} {encoding} image cannot have a step of {step} and {len(data)} "
            "bytes"
        )
    pixels = data.reshape(height, step)[:, :row]
    if size == 2:
        pixels = _as_bytes(
            np.ascontiguousarray(pixels).view(">u2" if message.is_bigendian else "<u2")
        )
    return pixels.reshape(height, width, channels), conversion


def message_size(message: Any) -> tuple[int, int] | None:
    """Where it is known without decoding."""
    raw = hasattr(message, "encoding")
    return (message.width, message.height) if raw else declared_size(message.data)


def decode(message: Any) -> Image:
    """A sensor_msgs Image or CompressedImage."""
    if not hasattr(message, "encoding"):
        return _decompressed(message)
    pixels, conversion = _raw(message)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def frame(message: Any, stamp_ns: int) -> Frame:
    """As `decode`, but of a raw image, only what is cropped is converted."""
    if not hasattr(message, "encoding"):
        return ImageFrame.of(_decompressed(message), stamp_ns)
    pixels, conversion = _raw(message)
    if conversion is None:
        return ImageFrame.of(pixels, stamp_ns)
    return RawFrame(stamp_ns, message.width, message.height, pixels, conversion)


def jpeg(image: Image, quality: int) -> Array:
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
