"""Decoded pictures in temporary files, so that a data set may be larger than memory."""

import mmap
import tempfile
from contextlib import ExitStack

import numpy as np

from uav_detect.errors import InputError
from uav_detect.frame import Image

_FILE_BYTES = 1 << 28


class Shelf(ExitStack):
    """The kernel keeps as many pictures in memory as there is room for. They outlast the shelf."""

    def __init__(self) -> None:
        super().__init__()
        self._free = np.empty(0, np.uint8)

    def _open(self, size: int) -> None:
        self._file = self.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        self._file.truncate(size)
        mapped = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ)
        self._free = np.frombuffer(mapped, np.uint8)

    def keep(self, image: Image) -> Image:
        """A read-only copy."""
        try:
            if image.size > self._free.size:
                self._open(max(image.size, _FILE_BYTES))
            # Writing through the map would meet a full disk with SIGBUS.
            np.ascontiguousarray(image).tofile(self._file)
        except OSError as error:
            raise InputError(
                f"cannot keep the decoded pictures in {tempfile.gettempdir()} ({error}); "
                "set TMPDIR to a folder on a disk with more room"
            ) from error
        kept, self._free = np.split(self._free, [image.size])
        return kept.reshape(image.shape)
