"""What Vicon Tracker sends, from senders on this machine."""

import socket
import struct

LOOPBACK = "127.0.0.1"
STAND_IN = """
import socket
from types import SimpleNamespace as Fields


class connect:
    def __init__(self, kind, options):
        assert kind == "vicon"
        host, port = options["hostname"].split(":")
        self._lines = socket.create_connection((host, int(port))).makefile()

    def waitForNextFrame(self):
        while not (line := self._lines.readline()):
            pass
        name, *place = line.split()
        turn = Fields(x=0.0, y=0.0, z=0.6, w=0.8)
        self.rigidBodies = {name: Fields(position=place, rotation=turn)}
"""
"""A `motioncapture` that takes lines of text. Like the real one, it waits for ever."""


def datagram(number, objects, size=256):
    """`objects` are millimetres and then radians, by name."""
    items = (struct.pack("<BH24s6d", 0, 72, name.encode(), *x) for name, x in objects.items())
    return (struct.pack("<IB", number, len(objects)) + b"".join(items)).ljust(size, b"\0")


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def send(port, data):
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(data, (LOOPBACK, port))
