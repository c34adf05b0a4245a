"""A frame whose pixels stay with the FrameWindows component in the camera's process."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from uav_detect_interfaces import msg
from uav_detect_interfaces.srv import GetWindows

from uav_detect.errors import InputError
from uav_detect.frame import Frame, Image, Window
from uav_detect.io import ros_messages

_TIMEOUT_S = 1.0


class FrameGone(Exception):
    """The component no longer holds the frame, or did not answer."""


@dataclass(frozen=True)
class RemoteFrame(Frame):
    client: Any

    def crop(self, windows: Sequence[Window]) -> list[Image]:
        """Blocks, so it must not run on the executor's thread."""
        if not windows:
            return []
        wanted = [msg.Window(**window._asdict()) for window in windows]
        future = self.client.call_async(
            GetWindows.Request(stamp=ros_messages.time(self.stamp_ns), windows=wanted)
        )
        answered = threading.Event()
        future.add_done_callback(lambda _: answered.set())
        if not answered.wait(_TIMEOUT_S) and not future.done():
            self.client.remove_pending_request(future)
            raise FrameGone
        response = future.result()
        if response.status == response.EXPIRED:
            raise FrameGone
        if response.status != response.OK:
            raise InputError(f"FrameWindows refused the frame: {response.reason}")
        ends = np.cumsum([3 * window.out_width * window.out_height for window in windows])
        parts = np.split(np.frombuffer(response.pixels, np.uint8), ends[:-1])
        return [
            x.reshape(w.out_height, w.out_width, 3) for x, w in zip(parts, windows, strict=True)
        ]
