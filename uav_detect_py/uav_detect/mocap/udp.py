"""Vicon Tracker's UDP object stream."""

import ipaddress
import math
import socket
import struct

from uav_detect.errors import InputError
from uav_detect.mocap.reading import HIDDEN, Reading

LARGEST_DATAGRAM = 4096
"""Tracker's own are of 256, 512 or 1,024 bytes."""
_HEAD, _ITEM, _OBJECT = struct.Struct("<IB"), struct.Struct("<BH"), struct.Struct("<24s6d")
_SO_TIMESTAMPNS, _TIMESPEC = 35, struct.Struct("ll")
"""Linux's option for the time at which a datagram arrived, which Python has no name for."""
_OVERTAKEN = 50
"""A frame counter that steps back further than this has restarted."""


def _quaternion(rx: float, ry: float, rz: float) -> tuple[float, ...]:
    """Of Rx Ry Rz, which is the reverse of ROS's roll, pitch and yaw."""
    (sx, cx), (sy, cy), (sz, cz) = ((math.sin(a / 2), math.cos(a / 2)) for a in (rx, ry, rz))
    return (
        sx * cy * cz + cx * sy * sz,
        cx * sy * cz - sx * cy * sz,
        cx * cy * sz + sx * sy * cz,
        cx * cy * cz - sx * sy * sz,
    )


def _reading(item: bytes, stamp_ns: int) -> Reading:
    padded, x, y, z, *angles = _OBJECT.unpack(item)
    name = padded.partition(b"\0")[0].decode(errors="replace")
    if not (name.strip() and name.isprintable()):
        raise InputError(f"a datagram has an object called {name!r}")
    # The stream has no flag for a hidden body, but no measurement is exactly zero.
    if not ((x or y or z) and math.isfinite(x + y + z + sum(angles))):
        return Reading(name, stamp_ns, HIDDEN)
    return Reading(name, stamp_ns, (x / 1e3, y / 1e3, z / 1e3, *_quaternion(*angles))).in_a_room()


def parse(datagram: bytes, stamp_ns: int) -> tuple[int, list[Reading]]:
    """The frame's number and its objects."""
    if len(datagram) > LARGEST_DATAGRAM:
        raise InputError(f"a datagram has over {LARGEST_DATAGRAM} bytes, the limit")
    readings, at = [], _HEAD.size
    try:
        number, count = _HEAD.unpack_from(datagram)
        for _ in range(count):
            kind, size = _ITEM.unpack_from(datagram, at)
            at += _ITEM.size + size
            if at > len(datagram):
                raise struct.error
            if kind == 0:
                readings.append(_reading(datagram[at - size : at], stamp_ns))
    except struct.error as error:
        raise InputError(
            f"a datagram of {len(datagram)} bytes is not Tracker's object stream, or is cut short"
        ) from error
    return number, readings


class ObjectStream:
    def __init__(self, host: str, port: int) -> None:
        self._address, self._number = f"{host}:{port}", 0
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        try:
            # The kernel's stamps stay true however late this process gets round to reading.
            self._socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
            # Numbers only, since looking a name up can take seconds.
            numbers = ipaddress.IPv4Address("127.0.0.1" if host == "localhost" else host)
            self._socket.bind((str(numbers), port))
        except (OSError, ValueError) as error:
            self.close()
            raise InputError(
                f"cannot listen on {self._address}: {error}; vicon_address must be one of this "
                "machine's IPv4 addresses, with a free port"
            ) from error

    def read(self) -> list[Reading] | None:
        try:
            datagram, ((*_, arrival),), *_ = self._socket.recvmsg(
                LARGEST_DATAGRAM + 1, socket.CMSG_SPACE(_TIMESPEC.size)
            )
        except BlockingIOError:
            return None
        seconds, nanoseconds = _TIMESPEC.unpack(arrival)
        number, readings = parse(datagram, seconds * 10**9 + nanoseconds)
        # Stamped on arrival, a frame that was overtaken would pass for the newest.
        if 0 < self._number - number <= _OVERTAKEN:
            return []
        self._number = number
        return readings

    def awaited(self) -> str:
        return f"Tracker's UDP object stream on {self._address}"

    def close(self) -> None:
        self._socket.close()
