"""Motion capture taken straight from the network, with no ROS driver."""

from collections.abc import Callable
from typing import Protocol

from uav_detect.errors import InputError
from uav_detect.mocap.datastream import DataStream
from uav_detect.mocap.reading import Reading
from uav_detect.mocap.udp import ObjectStream
from uav_detect.settings import Settings

WORLD = "world"


class Stream(Protocol):
    """No method waits for the network."""

    def read(self) -> list[Reading] | None:
        """The oldest unread frame, stamped by the system's clock, or None if there is none.

        A malformed frame raises InputError, and the next can still be read.
        """

    def awaited(self) -> str:
        """What to tell a user who gets no poses."""

    def close(self) -> None: ...


_STREAMS: dict[str, tuple[Callable[[str, int], Stream], int, str]] = {
    "udp": (ObjectStream, 51001, "this machine's address that Tracker sends to"),
    "datastream": (DataStream, 801, "the address of the machine that runs Tracker"),
}
"""How to open each, its usual port, and what its address is."""


def open_stream(settings: Settings) -> Stream:
    kind, usual_port, meaning = _STREAMS[settings.vicon_source]
    host, _, port = settings.vicon_address.strip().partition(":")
    port = port or str(usual_port)
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise InputError(
            f"vicon_address is {settings.vicon_address!r}; for {settings.vicon_source}, set it to "
            f"{meaning}, as HOST or HOST:{usual_port}"
        )
    return kind(host, int(port))
