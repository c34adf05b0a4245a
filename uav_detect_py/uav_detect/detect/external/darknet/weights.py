"""A .weights file: three version numbers, a count of images seen, then every weight as float32."""

import struct
from pathlib import Path

import numpy as np

from uav_detect.errors import InputError
from uav_detect.records import Array

_LARGEST_FILE = 2_000_000_000
"""An ONNX model in one piece holds 2 GiB."""
_LATEST_VERSION = 1000


def read_weights(path: Path, count: int) -> tuple[bytes, Array]:
    """The whole file, and a view of its `count` weights. Its length is checked first."""
    with path.open("rb") as file:
        major, minor = struct.unpack("<II", file.read(8).ljust(8, b"\0"))
    # The count of images has had 64 bits since version 0.2.
    header = 20 if major * 10 + minor >= 2 else 16
    if (size := path.stat().st_size) != (needed := header + 4 * count):
        raise InputError(
            f"the .weights has {size:,} bytes and the .cfg needs {needed:,}; it is cut short, or "
            "belongs to another .cfg"
        )
    if max(major, minor) > _LATEST_VERSION:
        raise InputError(f"the .weights has version {major}.{minor}; name one that Darknet wrote")
    if size > _LARGEST_FILE:
        raise InputError(f"the .weights has {size:,} bytes; the limit is {_LARGEST_FILE:,}")
    content = path.read_bytes()
    weights = np.frombuffer(content, "<f4", offset=header)
    if lost := np.count_nonzero(np.isnan(weights)):
        raise InputError(
            f"the .weights holds NaN in {lost:,} of {count:,} places; its training diverged, so "
            "name an earlier checkpoint"
        )
    return content, weights
