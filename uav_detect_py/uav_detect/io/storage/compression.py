"""Unpacking that gives what there is of a stream that was cut short."""

import bz2
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import lz4.frame  # type: ignore[import-untyped]

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LARGEST_CHUNK = 272 << 20
"""It holds an image of the largest size in four channels, and fits a few times into 2 GB."""
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_PIECE = 1 << 20
_UNPACKERS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "zstd": zstd.ZstdDecompressor,
}


def within_limit(size: int, what: str = "a chunk") -> int:
    if size > LARGEST_CHUNK:
        raise ValueError(f"{what} has over {LARGEST_CHUNK >> 20} MiB, the limit")
    return size


def unpacked(data: bytes, compression: str) -> bytes:
    """Empty if it is damaged."""
    if compression in ("", "none"):
        return data
    if compression not in _UNPACKERS:
        raise ValueError(f"its compression is {compression!r}; known are {', '.join(_UNPACKERS)}")
    unpacker, whole = _UNPACKERS[compression](), io.BytesIO()
    with suppress(OSError, RuntimeError, zstd.ZstdError):
        while not unpacker.eof and (piece := unpacker.decompress(data, _PIECE)):
            within_limit(whole.tell() + len(piece))
            whole.write(piece)
            data = b""
    return whole.getvalue()


def zstd_pieces(file: BinaryIO) -> Iterator[bytes]:
    with suppress(EOFError, zstd.ZstdError), zstd.open(file) as stream:
        yield from iter(lambda: stream.read1(_PIECE), b"")
