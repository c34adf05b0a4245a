"""Image messages to pixels, for ROS's own message classes and for those read from bags."""

import re
import threading
from io import BytesIO
from typing import Any

import cv2
import numpy as np
import PIL.Image

from uav_detect.errors import InputError
from uav_detect.frame import Frame, Image, ImageFrame
from uav_detect.io.raw_frame import RawFrame
from uav_detect.records import Array

LARGEST_SIDE = 8192
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "GIF", "JPEG2000", "WEBP", "AVIF")
_reading_header = threading.Lock()
_CODECS = {"h264": r"[hx]\.?264|avc", "hevc": r"[hx]\.?265|hevc", "vp9": "vp9", "libdav1d": "av1"}
_SEMI_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}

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
    "16uc1": (2, *_LAYOUTS["mono"]),
    **dict.fromkeys(_SEMI_PLANAR, (1, 1, None)),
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
    """Width and height from a picture's header, which costs nothing beside decoding it."""
    with _reading_header:
        # Pillow would refuse a huge picture without giving its sides.
        limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
        try:
            return PIL.Image.open(BytesIO(data), formats=_FORMATS).size
        except Exception:  # Of many kinds, for a damaged header.
            return None
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = limit


def decode_file(data: Any) -> Image:
    """A JPEG, PNG or the like."""
    # A few kilobytes can unpack into gigabytes.
    if (size := declared_size(data)) is None:
        raise InputError("it is not a picture of a known format, or is cut short")
    check_size(*size)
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
    # Half as many rows again hold the colours, of two by two pixels each.
    rows = height * 3 // 2 if encoding in _SEMI_PLANAR else height
    odd = (width | height) % 2 if encoding in _SEMI_PLANAR else channels == 2 and width % 2
    if step < row or len(data) != step * rows or odd:
        raise InputError(
            f"a {width}x{height} {encoding} image cannot have a step of {step} and {len(data)} "
            "bytes"
        )
    pixels = data.reshape(rows, step)[:, :row]
    if encoding in _SEMI_PLANAR:
        return cv2.cvtColor(pixels, _SEMI_PLANAR[encoding]), None
    if size == 2:
        pixels = _as_bytes(
            np.ascontiguousarray(pixels).view(">u2" if message.is_bigendian else "<u2")
        )
    return pixels.reshape(height, width, channels), conversion


def origin(message: Any) -> tuple[int, str]:
    """The stamp and the camera's frame. Foxglove's messages have no header."""
    header = getattr(message, "header", message)
    stamp = message.timestamp if header is message else header.stamp
    return int(stamp.sec) * 10**9 + int(stamp.nanosec), header.frame_id


def codec_of(message: Any) -> str | None:
    """FFmpeg's decoder for a message of video; None for one that holds a whole picture."""
    if hasattr(message, "step"):
        return None
    name = (message.format if hasattr(message, "format") else message.encoding).lower()
    codec = next((x for x, pattern in _CODECS.items() if re.search(pattern, name)), None)
    if codec is None and not hasattr(message, "format"):
        raise InputError(f"the video's encoding is {name!r}; known are H.264, H.265, VP9 and AV1")
    return codec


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
