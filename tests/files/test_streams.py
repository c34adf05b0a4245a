"""Tracker's UDP object stream, and DataStream."""

import math
import socket
import sys
import time
from contextlib import ExitStack, closing, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from tracker_stream import LOOPBACK, datagram, free_port, send
from uav_detect.errors import InputError
from uav_detect.geometry import poses
from uav_detect.mocap.reading import HIDDEN
from uav_detect.mocap.streams import open_stream
from uav_detect.mocap.udp import parse
from uav_detect.settings import Settings

SOMEWHERE = (1000, -2000, 500, 0.1, 0.2, 0.3)
TWO = datagram(7, {"tracker": SOMEWHERE, "target": SOMEWHERE})


def opened(source, port):
    return closing(open_stream(Settings(vicon_source=source, vicon_address=f"{LOOPBACK}:{port}")))


def eventually(get):
    deadline = time.monotonic() + 90
    while not (found := get()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@given(st.tuples(*[st.floats(-math.pi, math.pi)] * 3), st.sampled_from([256, 512, 1024]))
def test_a_datagram_gives_metres_and_intrinsic_xyz(angles, size):
    number, (body,) = parse(datagram(9, {"a" * 24: (*SOMEWHERE[:3], *angles)}, size), 5)
    assert (number, body.body, body.stamp_ns, body.pose[:3]) == (9, "a" * 24, 5, (1, -2, 0.5))
    assert poses.matrix(body.pose)[:3, :3] == pytest.approx(
        Rotation.from_euler("XYZ", angles).as_matrix(), abs=1e-9
    )


@pytest.mark.parametrize("values", [(0,) * 6, (math.nan,) * 6, (1, 2, 3, math.inf, 0, 0)])
def test_zeros_and_nans_in_a_datagram_are_a_hidden_body(values):
    assert parse(datagram(1, {"a": values}), 0)[1][0].pose == HIDDEN


def test_items_of_other_kinds_are_stepped_over():
    mixed = TWO[:4] + b"\3" + b"\1\4\0junk" + TWO[5:]
    assert [x.body for x in parse(mixed, 0)[1]] == ["tracker", "target"]


@given(st.integers(0, 160), st.binary(max_size=9), st.integers(0, 256))
def test_a_damaged_datagram_is_refused_or_gives_poses_in_a_room(at, junk, kept):
    with suppress(InputError):
        for body in parse((TWO[:at] + junk + TWO[at + len(junk) :])[:kept], 0)[1]:
            assert body.pose == HIDDEN or np.linalg.norm(body.pose[3:]) == pytest.approx(1)
            assert math.hypot(*body.pose[:3]) <= 300 and body.body.isprintable()


def test_the_listener_stamps_on_arrival_and_survives_junk_stragglers_and_a_restart():
    port = free_port()
    with opened("udp", port) as stream:
        assert stream.read() is None
        before_ns = time.time_ns()
        for data in (b"", b"x" * 5000, TWO[:100]):
            send(port, data)
            with pytest.raises(InputError, match=r"cut short|limit"):
                eventually(stream.read)
        for number in (900, 899, 901, 1):
            send(port, datagram(number, {f"frame{number}": SOMEWHERE}))
        found = [eventually(stream.read)[0] for _ in range(3)]
        assert [x.body for x in found] == ["frame900", "frame901", "frame1"]
        assert before_ns < found[0].stamp_ns < found[2].stamp_ns < time.time_ns()


def test_the_listener_takes_only_the_address_given():
    port = free_port()
    with opened("udp", port), socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.2", port))
        with pytest.raises(InputError, match="cannot listen on"):
            opened("udp", port)


@pytest.mark.parametrize("address", ["", ":51001", f"{LOOPBACK}:port", f"{LOOPBACK}:70000"])
def test_there_is_no_default_address(address):
    with pytest.raises(InputError, match=r"vicon_address is .* HOST:51001"):
        open_stream(Settings(vicon_source="udp", vicon_address=address))


def test_datastream_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "motioncapture", None)
    with pytest.raises(InputError, match="`datastream` extra"):
        opened("datastream", 1)


def test_datastream_connects_again_when_the_server_goes_quiet(datastream_server):
    with opened("datastream", datastream_server.getsockname()[1]) as stream, ExitStack() as clients:

        def served(line):
            with suppress(BlockingIOError, ConnectionError):
                clients.enter_context(datastream_server.accept()[0]).sendall(line)
            return stream.read()

        (first,) = eventually(lambda: served(b"one 1 2 3\n"))
        assert (first.body, first.pose) == ("one", (1, 2, 3, 0, 0, 0.6, 0.8))
        eventually(lambda: stream.read() is None and "sent nothing" in stream.awaited())
        (second,) = eventually(lambda: served(b"two 1 2 3\n"))
        assert second.body == "two" and second.stamp_ns > first.stamp_ns


def test_datastream_says_why_it_cannot_connect(datastream_server):
    with socket.socket() as closed:
        closed.bind((LOOPBACK, 0))
        with opened("datastream", closed.getsockname()[1]) as stream:
            eventually(lambda: not stream.read() and "refused" in stream.awaited())
